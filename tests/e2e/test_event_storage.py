"""The journal and its index: where they are, what they survive, and what they let go."""

import json
import os
import sqlite3
import time

import pytest

from harness import SANDBOX
from journals import INDEX, JOURNAL, commands, event, files, log, plant, query, settings, written

DAY = 86400


def test_directory_order(box):
    """In a mount namespace of its own, since these places are common to all tests."""
    script = """
        mount -t tmpfs log /var/log; mount -t tmpfs tmp /tmp
        record() { linux-sandbox log-sandbox --command "$1"; grep -rls "\\"$1\\"" "${@:2}"; }
        record first /var/log --include '*.jsonl'
        mount --options-mode ignore -o remount,ro /var/log
        record second ~ --include '*.jsonl'
        HOME=/var/log record third /tmp --include '*.jsonl'
        rm -r /tmp/agent-sec-0; ln -s "$PWD" /tmp/agent-sec-0
        HOME=/var/log linux-sandbox log-sandbox; ls -A
    """
    done = box.run("unshare", "-rm", "bash", "-ec", script, status=0,
                   env={"AGENT_SEC_DATA_DIR": ""})
    places = ["/var/log/agent-sec", box.home / ".agent-sec-core", "/tmp/agent-sec-0"]
    assert done.stdout.split() == [f"{place}/{JOURNAL}" for place in places]


def test_concurrent_writers_across_rotations(user):
    settings(user, 'rotate_size = "8K"')
    script = 'for n in 1 2; do linux-sandbox log-sandbox --command "$0-$n"; done'
    writers = [user.start("sh", "-c", script, str(number)) for number in range(64)]
    assert [writer.wait(timeout=120) for writer in writers] == [0] * 64
    expected = sorted(f"{number}-{n}" for number in range(64) for n in (1, 2))
    assert len(files(user)) > 4 and len(written(user)) == len(expected)
    assert sorted(commands(user, "--limit", "1000")) == expected


def test_torn_and_foreign_lines_are_passed_over(user):
    path = plant(user, [event("nul\0")])
    with path.open("ab") as journal:
        journal.write(b'\n[]\n{"event_id":1}\n\xff\x00\n{"event_id":"torn')
    assert commands(user) == ["nul\ufffd"]
    log(user, "next")
    assert commands(user) == ["next", "nul\ufffd"]
    assert "are not events: 4\n" in user.cli("events", "--summary", status=0).stdout


def test_an_event_with_half_a_character_is_kept(user):
    """Python writes a file name that is not UTF-8 so."""
    user.write(user.data / JOURNAL, json.dumps(event("\udcff 😀 \ud83d\\ud83d")) + "\n")
    assert commands(user) == ["\ufffd 😀 \ufffd\\ud83d"]


def overwrite(path, offset, length):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xee" * length)


def spoil_events_table(path):
    with sqlite3.connect(path) as db:
        [(page,)] = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'security_events'")
    db.close()
    overwrite(path, (page - 1) * 4096, 4096)


@pytest.mark.parametrize("damage", [
    os.unlink, lambda path: os.truncate(path, 0), lambda path: os.truncate(path, 9000),
    lambda path: overwrite(path, 0, 200), lambda path: overwrite(path, 100, 50000),
    spoil_events_table,
], ids=["missing", "empty", "short", "header", "schema", "table"])
def test_index_is_rebuilt(user, damage):
    plant(user, [event(str(number)) for number in range(50)])
    before = query(user)
    damage(user.data / INDEX)
    done = user.cli("events", "-o", "json", status=0)
    assert (json.loads(done.stdout), done.stderr) == (before, "")


def test_index_follows_the_journal(user):
    old = plant(user, [event("a")], ".20990101-000000.000")
    plant(user, [event("b"), event("c")])
    assert commands(user) == ["c", "b", "a"]
    old.unlink()
    plant(user, [event("d")])
    assert commands(user) == ["d"]


def test_store_of_agent_sec_cli_keeps_its_events(user):
    both = event("in both", at="2025-01-02T00:00:00+00:00")
    indexed = event("only indexed", at="2025-01-01T00:00:00+00:00", session_id="s")
    plant(user, [both])
    db = sqlite3.connect(user.data / INDEX)
    db.executescript(f"PRAGMA journal_mode = WAL; PRAGMA user_version = 2;"
                     f"CREATE TABLE security_events ({', '.join(both)}, timestamp_epoch)")
    for one in (both, indexed):
        db.execute(f"INSERT INTO security_events VALUES ({'?, ' * len(one)} 0)",
                   [*{**one, "details": json.dumps(one["details"])}.values()])
    db.commit()
    db.close()
    user.own(user.data / INDEX)
    assert query(user) == [both, indexed]
    (user.data / INDEX).unlink()
    assert query(user) == [both, indexed] and len(written(user)) == 2


def plant_aged(user, command, days):
    plant(user, [event(command)],
          time.strftime(".%Y%m%d-%H%M%S.000", time.gmtime(time.time() - days * DAY)))


@pytest.mark.parametrize("text, kept", [
    ("", 3), ("keep_days = 7", 2), ("keep_days = 0", 4), ('keep_size = "4K"', 2),
])
def test_retention(user, text, kept):
    settings(user, text)
    plant_aged(user, "a", 31)
    plant_aged(user, "b" * 3000, 29)
    os.utime(plant(user, [event("c")]), (time.time() - DAY,) * 2)
    assert len(query(user)) == 3
    log(user, "d")
    assert len(written(user)) == kept
    assert "".join(command[0] for command in commands(user)) == "dcba"[:kept]


@pytest.mark.parametrize("text, cause", [
    ("keep_day = 1", "keep_days"), ("keep_size = 500", "unit"), ("keep_days = -1", "from 1"),
])
def test_bad_settings_remove_nothing(user, text, cause):
    settings(user, text)
    plant_aged(user, "a", 400)
    os.utime(plant(user, [event("b")]), (0, 0))
    log(user, "c")
    assert len(written(user)) == 3
    message = user.cli("events", status=1).stderr
    assert "settings.toml:1" in message and cause in message


@pytest.mark.parametrize("trouble", [
    "cat /dev/zero >$AGENT_SEC_DATA_DIR/filler 2>&- || true",
    "mount --options-mode ignore -o remount,ro ../data",
], ids=["full", "read-only"])
def test_disk_trouble_damages_nothing(user, trouble):
    user.mkdir(user.data)
    script = f"""
        mount -t tmpfs -o size=512k small ../data
        linux-sandbox log-sandbox --command before
        {trouble}
        linux-sandbox log-sandbox --command "$(printf %9000s)"
        linux-sandbox events --count
        mount --options-mode ignore -o remount,rw,size=4m ../data
        linux-sandbox log-sandbox --command after
        linux-sandbox events --count
    """
    done = user.run("unshare", "-rm", "bash", "-ec", script, status=0)
    assert done.stdout == "1\n2\n"


def test_file_size_limit_kills_no_writer(user):
    log(user, "before")
    for blocks in (0, 8):
        user.host(f"ulimit -f {blocks}; {SANDBOX} log-sandbox --command {blocks}")
    assert commands(user) == ["8", "before"]
