import subprocess
from pathlib import Path


def test_the_state_logic_in_node():
    files = sorted(Path(__file__).parent.glob("*.test.js"))
    ran = subprocess.run(["node", "--test", *files], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout[-4000:] + ran.stderr
