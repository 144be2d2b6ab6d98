"""`status`, under both of its names."""

import json
import os

import pytest

from harness import COMPAT, PREFIX, SANDBOX
from hosts import LANDLOCK_LEVEL, Host
from trials import repository

LIBRA = COMPAT / "libra"
SPECIFIED = ["platform", "sandbox_type", "enforcement", "effective_enforcement", "writable_roots",
             "network", "proxy_backend", "bwrap_available", "bwrap_requested", "seatbelt_available",
             "helper_path", "warnings"]


def status(account, *flags, **options):
    return json.loads(account.cli("status", "--json", *flags, status=0, **options).stdout)["data"]


def with_mounts(account, script, *flags):
    """The status in a mount namespace that the script has changed."""
    result = account.run("unshare", "-rm", "sh", "-ec", f'{script}; exec "$@"', "sh",
                         SANDBOX, "status", "--json", *flags, status=0)
    return json.loads(result.stdout)["data"]


def test_the_human_form_starts_as_specified(box):
    result = box.run(LIBRA, "sandbox", "status", env={"PATH": "/nowhere"}, status=0)
    assert result.stderr == "" and result.stdout.startswith(f"""Sandbox status
  platform: linux
  sandbox_type: linux-namespaces
  enforcement: best_effort
  effective_enforcement: best_effort
  network: denied
  proxy_backend: noop
  bwrap_available: false
  bwrap_requested: false
  seatbelt_available: false
  helper_path: (not configured)
  helper_path_exists: false
  writable_roots:
    - {box.work}
    - /tmp
  kernel: {os.uname().release}
  landlock_abi: {LANDLOCK_LEVEL}
  guarantees:
    writes: enforced
""")


@pytest.mark.parametrize("argv, one_line", [
    ((LIBRA, "--json", "sandbox", "status"), False),
    ((LIBRA, "sandbox", "-J", "status", "--quiet"), False),
    ((LIBRA, "sandbox", "--machine", "status"), True),
    ((SANDBOX, "--json=ndjson", "sandbox", "status"), True),
    ((SANDBOX, "status", "--json=compact", "--no-pager", "--color=never"), True),
])
def test_json_in_any_position(user, argv, one_line):
    output = user.run(*argv, status=0).stdout
    reply = json.loads(output)
    assert (output.count("\n") == 1) == one_line
    assert (reply["ok"], reply["command"]) == (True, "sandbox.status")
    assert list(reply["data"])[:len(SPECIFIED)] == SPECIFIED
    assert reply["data"]["network"] == {"mode": "denied", "allowlist": []}
    assert reply["data"]["helper_path"] == {"path": None, "exists": False}


def test_it_leaves_nothing_behind(box):
    repository(box)
    box.mkdir(box.home / ".claude")
    box.mkdir(box.home / ".config")
    listing = f"find {box.top} -printf '%p %T@\n'"
    before = box.host(listing).stdout
    for flags in [], ["--stage", "one"], ["--name", "one", "--allow-host", "a.example"]:
        assert status(box, *flags)["sandbox_type"] == "linux-namespaces"
    Host(box, "docker").status()
    assert box.host(listing).stdout == before
    plan = box.cli("--dry-run").stdout
    assert not os.path.exists(plan.split("private to this workspace; from ")[1].split()[0])


def test_it_shows_what_a_run_with_these_options_gets(user):
    extra = user.mkdir(user.top / "odd\x1b[2J\nname")
    data = status(user, "--read-only", "--write", extra, "--allow-host", "b.example:22",
                  "--allow-host", "*.a.example", "--enforcement", "required", "--policy", "strict")
    assert data["writable_roots"] == ["/tmp", str(extra)]
    assert data["network"]["allowlist"] == ["*.a.example:80,443:tcp", "b.example:22:tcp"]
    assert (data["proxy_backend"], data["enforcement"]) == ("allowlist", "required")
    assert data["policy"]["source"] == "strict"
    assert "\x1b" not in user.cli("status", "--write", extra).stdout
    data = status(user, "--network", "full", "--allow-nested")
    assert data["proxy_backend"] == "loopback-only"
    assert {data["guarantees"][name]["state"] for name in ("network", "namespaces")} == {"missing"}


def test_the_repositorys_hosts_narrow_and_never_widen(user):
    file = user.write(".libra/sandbox.toml", '[sandbox.network]\nmode = "allowlist"\n'
                      '[[sandbox.network.services]]\nhost = "*.A.example"\nports = [443]\n')
    data = status(user)
    assert data["network"]["mode"] == "denied" and data["config_files"] == [str(file)]
    assert data["warnings"][0].endswith("pass --allow-host '*.A.example:443'")
    for flags, allowed in [(("--network", "full"), ["*.a.example:443:tcp"]),
                           (("--allow-host", "x.a.example", "--allow-host", "b.example"),
                            ["x.a.example:443:tcp"]),
                           (("--allow-host", "b.example"), [])]:
        assert status(user, *flags)["network"] == {"mode": "allowlist" if allowed else "denied",
                                                   "allowlist": allowed}


def test_the_libra_variables(user):
    data = status(user, env={"LIBRA_LINUX_SANDBOX_EXE": SANDBOX, "PATH": "",
                             "LIBRA_BWRAP_BINARY": COMPAT / "bwrap",
                             "LIBRA_USE_LINUX_SANDBOX_BWRAP": "Yes",
                             "LIBRA_SANDBOX_ENFORCEMENT": "Prefer-Strict"})
    assert data["helper_path"] == {"path": str(SANDBOX), "exists": True}
    assert data["bwrap_available"] and data["bwrap_requested"] and not data["warnings"]
    assert data["effective_enforcement"] == "prefer_strict"
    data = status(user, env={"LIBRA_LINUX_SANDBOX_EXE": user.work, "LIBRA_BWRAP_BINARY": "bwrap",
                             "LIBRA_SANDBOX_ENFORCEMENT": "requierd"})
    assert not data["helper_path"]["exists"] and not data["bwrap_available"]
    assert data["enforcement"] == "best_effort"
    assert [warning.split()[0].rstrip(":") for warning in data["warnings"]] == [
        "LIBRA_SANDBOX_ENFORCEMENT", "LIBRA_LINUX_SANDBOX_EXE", "LIBRA_BWRAP_BINARY"]


def test_errors_go_to_stderr_with_their_code(user):
    result = user.run(LIBRA, "sandbox", "status", "--chekc", "--json", status=129)
    assert result.stdout == "" and "did you mean --check" in json.loads(result.stderr)["message"]
    lines = user.run(LIBRA, "sandbox", "state", status=129).stderr.splitlines()
    assert lines[1] == "Error-Code: LBR-CLI-001" and json.loads(lines[2])["exit_code"] == 129
    user.write(".libra/sandbox.toml", "[sandbox]\nnetwrk = 1")
    result = user.cli("status", "--machine", env={"LIBRA_FINE_EXIT_CODES": "1"}, status=2)
    assert json.loads(result.stderr)["error_code"] == "LBR-CLI-002"
    assert "libra sandbox --machine status" in user.run(LIBRA, "sandbox", "--help").stdout


@pytest.mark.parametrize("name, remedy", [
    ("docker", "--security-opt seccomp=unconfined"),
    ("ubuntu", f"sudo cp {PREFIX}/share/linux-sandbox/apparmor/linux-sandbox /etc/apparmor.d/"),
    ("namespace-limit", "sysctl user.max_user_namespaces"),
    ("nested", "--allow-nested"),
])
def test_a_refusal_names_its_remedy(user, name, remedy):
    host = Host(user, name)
    assert remedy in host.status()["warnings"][0]
    assert remedy in host.inside("true", status=0).stderr
    assert host.cli("status", "--check", "-q", status=1).stdout == ""
    user.cli("status", "--check", "-q", status=0)
    assert "userns," in (PREFIX / "share/linux-sandbox/apparmor/linux-sandbox").read_text()


@pytest.mark.parametrize("name, flags, cause", [
    ("docker+no-landlock", [], "no Landlock"),
    ("docker", ["--enforcement", "required"], "enforcement is required"),
    ("docker", ["--enforcement", "prefer_strict"], "enforcement is prefer_strict"),
    ("docker", ["--allow-host", "a.example"], "--allow-host"),
    ("plain", ["--write", "missing"], "--write missing"),
])
def test_none_means_that_a_run_is_refused(user, name, flags, cause):
    host = Host(user, name)
    data = host.status(*flags)
    assert data["sandbox_type"] == "none" and any(cause in line for line in data["warnings"])
    assert {value["state"] for value in data["guarantees"].values()} == {"missing"}
    assert data["proxy_backend"] == ("none" if "--allow-host" in flags else "noop")
    assert cause in host.inside("touch ran", *flags, status=125).stderr
    assert not (user.work / "ran").exists()


def test_a_bad_policy_and_a_closed_store_are_reported(user):
    assert status(user)["store"]["healthy"]
    user.mkdir(user.data).chmod(0o500)
    user.write(user.data / "settings.toml", "nonsense", 0o600)
    data = status(user, "--policy", user.write("policy.toml", "[nonsense"))
    assert data["policy"]["source"] is None and not data["store"]["healthy"]
    assert [line.split()[1] for line in data["warnings"]] == ["policy", "are"]


def test_so_is_a_closed_decision_log(user):
    folder = user.mkdir(user.home / ".copilot-shell")
    assert status(user)["warnings"] == []
    folder.chmod(0o500)
    assert f"decisions are not logged: cannot write {folder}" in status(user)["warnings"][0]
    assert "not logged" in user.cli("--", "true", status=0).stderr


def test_troublesome_mounts(box):
    box.mkdir(box.home / ".cache/inner")
    data = with_mounts(box, f"mount -t tmpfs -o noexec none {box.work}; cd {box.work};"
                            "mount -t tmpfs none ~/.cache/inner; mount -t tmpfs none /proc/irq")
    assert [mount["path"] for mount in data["troublesome_mounts"]] == [
        str(box.work), f"{box.home}/.cache/inner", "/proc/irq"]
    assert len(data["warnings"]) == 3
