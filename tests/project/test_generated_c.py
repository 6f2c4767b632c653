import sys

from support.host import ROOT, call


def test_the_c_records_follow_their_python_definitions():
    assert call(sys.executable, ROOT / "tools" / "generate_records.py", "--check") == b""
