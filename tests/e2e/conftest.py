import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import ORDINARY_UID, Account


def pytest_configure():
    # Under nohup or `&` these are ignored, and every program that we start would inherit that.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def scratch_account(uid):
    top = Path(tempfile.mkdtemp(prefix="t", dir="/var/tmp"))
    account = Account(top, uid)
    yield account
    account.end_processes()
    shutil.rmtree(top, ignore_errors=True)


def ordinary_uid():
    return ORDINARY_UID if os.geteuid() == 0 else os.geteuid()


@pytest.fixture(params=["root", "user"])
def box(request):
    """A scratch account. The test runs twice: as root and as an ordinary user."""
    if request.param == "root" and os.geteuid() != 0:
        pytest.skip("the tests were not started as root")
    yield from scratch_account(0 if request.param == "root" else ordinary_uid())


@pytest.fixture
def user():
    """A scratch account of an ordinary user, for behaviour that privilege cannot change."""
    yield from scratch_account(ordinary_uid())


@pytest.fixture(scope="session")
def probe():
    """The path of probe.c, compiled, where every user and every sandbox can run it."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as top:
        os.chmod(top, 0o755)
        source = Path(__file__).with_name("probe.c")
        subprocess.run(["cc", "-o", f"{top}/probe", source], check=True, umask=0o022)
        yield f"{top}/probe"
