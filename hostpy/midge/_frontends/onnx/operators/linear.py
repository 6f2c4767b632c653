"""Dense layers, matrix products and attention."""

from math import inf, prod, sqrt

import numpy as np

from midge._base.arrays import BOOL
from midge._base.errors import require, supported
from midge._frontends.onnx.arithmetic import add, apply, divide, multiply, reduce
from midge._frontends.onnx.builder import check_shape
from midge._frontends.onnx.call import Call, translates
from midge._frontends.onnx.movement import take
from midge._frontends.onnx.products import matmul, softmax, transposed
from midge._frontends.onnx.value import Value


@translates("MatMul")
def _matmul(call: Call) -> Value:
    return matmul(call.x, call.input(1))


@translates("Gemm")
def _gemm(call: Call) -> Value:
    a, b = call.x, call.input(1)
    require(a.rank == b.rank == 2, f"{a.shape} and {b.shape} are not both matrices")
    product = matmul(transposed(a) if call.get("transA", 0) else a, transposed(b) if call.get("transB", 0) else b)
    bias = multiply(call.optional(2) or a.constant(0.0), call.get("beta", 1.0))
    return add(multiply(product, call.get("alpha", 1.0)), bias)


@translates("Einsum")
def _einsum(call: Call) -> Value:
    equation = call.get("equation", "").replace(" ", "")
    left, arrow, wanted = equation.partition("->")
    terms = left.split(",")
    distinct = all(len(set(term)) == len(term) for term in terms)
    supported(distinct and "." not in equation, "an ellipsis or a repeated index")
    if not arrow:
        wanted = "".join(sorted(index for index in left if index != "," and left.count(index) == 1))
    (x, have), *rest = zip(call.operands, terms, strict=True)
    for step, (y, term) in enumerate(rest):
        x, have = _contract(x, have, y, term, wanted + "".join(terms[step + 2 :]))
    x = reduce("SUM", x, [axis for axis, index in enumerate(have) if index not in wanted])
    spare = [index for index in have if index not in wanted]
    ordered = x.transpose([have.index(index) for index in (*wanted, *spare)])
    return ordered.reshape(ordered.shape[: len(wanted)])


def _contract(x: Value, first: str, y: Value, second: str, needed: str) -> tuple[Value, str]:
    """The product of two operands, summed over the indices that they share and nothing later needs."""
    sizes = dict(zip(first, x.shape, strict=True)) | dict(zip(second, y.shape, strict=True))
    batch = [index for index in first if index in second and index in needed]
    summed = [index for index in first if index in second and index not in needed]
    rows = [index for index in first if index not in second]
    columns = [index for index in second if index not in first]

    def grouped(value: Value, term: str, *groups: list[str]) -> Value:
        ordered = value.transpose([term.index(index) for group in groups for index in group])
        return ordered.reshape(prod(sizes[index] for index in group) for group in groups)

    product = matmul(grouped(x, first, batch, rows, summed), grouped(y, second, batch, summed, columns))
    indices = "".join(batch + rows + columns)
    return product.reshape(sizes[index] for index in indices), indices


@translates("Attention")
def _attention(call: Call) -> Value:
    supported(len(call.operands) <= 3 + bool(call.optional(3)), "a cache of keys and values")
    query = _heads(call.x, call.get("q_num_heads", 0))
    key, value = (_heads(call.input(index), call.get("kv_num_heads", 0)) for index in (1, 2))
    shared = np.arange(query.shape[1]) * key.shape[1] // query.shape[1]
    key, value = take(key, 1, shared), take(value, 1, shared)
    scores = multiply(matmul(query, transposed(key)), call.get("scale", 1 / sqrt(query.shape[-1])))
    if cap := call.get("softcap", 0.0):
        scores = multiply(apply("TANH", divide(scores, cap)), cap)
    mask = call.optional(3) or scores.constant(0.0)
    if mask.dtype == BOOL:
        mask = apply("SELECT_V2", mask, scores.constant(0.0), scores.constant(-inf))
    if call.get("is_causal", 0):
        check_shape(scores.shape)
        mask = add(mask, np.triu(np.full(scores.shape[-2:], -inf), 1))
    result = matmul(softmax(add(scores, mask), 3), value)
    if call.x.rank == 4:
        return result
    return result.transpose((0, 2, 1, 3)).reshape((*call.x.shape[:2], result.shape[1] * result.shape[3]))


def _heads(x: Value, count: int) -> Value:
    if x.rank == 4:
        return x
    return x.reshape((*x.shape[:2], count, x.shape[2] // count)).transpose((0, 2, 1, 3))
