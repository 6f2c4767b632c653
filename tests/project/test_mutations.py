"""tools/check_mutants.py is too slow for the suite. This keeps its list in step with the code."""

from support.host import ROOT
from tools.check_mutants import read_mutations


def test_each_mutation_still_applies():
    for mutation in read_mutations().values():
        places = (ROOT / mutation.file).read_text(encoding="utf-8").count(mutation.old)
        assert places == 1, f"update {mutation.name} in tools/mutations.toml"
        assert mutation.new != mutation.old, mutation.name
        for test in mutation.tests:
            file, _, function = test.partition("::")
            assert function.partition("[")[0] in (ROOT / file).read_text(encoding="utf-8"), mutation.name
