"""Starting and stopping the service, and what keeps it from starting."""

import pytest

from earshot import Earshot

DATA = "$HOME/.local/share/earshot"


@pytest.fixture
def ada(namespaces):
    return Earshot(namespaces("ada", daemons=()).hosts[0])


def test_some_commands_never_start_it(ada):
    for line in ("config name Ada", "history bob", "doctor", "log", "stop", "help", "send --help", "--version"):
        ada.run(*line.split(), check=False)
    assert ada.run("status", check=False).status == 1


def test_many_commands_at_once_start_one_service_that_holds_no_pipe(ada):
    jobs = [ada.host.spawn("earshot links 3>&1 | cat") for _ in range(8)]
    assert all(job.wait() == 0 and "THIS MACHINE" in job.out for job in jobs)
    assert ada.host.run(f"grep -c 'is running' {DATA}/earshot.log").out == "1\n"
    assert ada.run("daemon", check=False).status == 1


def test_it_is_found_from_another_runtime_directory(ada):
    deep = f"/run/home/{'d' * 120}"
    ada.host.run(f"mkdir {deep} && XDG_RUNTIME_DIR={deep} earshot links")
    assert ada.json("status")["name"] == "ada"


def test_it_is_still_found_after_a_logout_has_emptied_the_runtime_directory(ada):
    before = ada.start()
    ada.host.run("rm -r $XDG_RUNTIME_DIR/earshot")
    assert ada.start() == before
    assert ada.json("stop") == {"stopped": True}


def test_its_files_are_private(ada):
    ada.configure(name="Ada")
    ada.start()
    assert ada.host.run(f"find {DATA} ~/.config/earshot -perm /077").out == ""


@pytest.mark.parametrize("ending", ["earshot stop", "kill -TERM {pid}"])
def test_it_ends_cleanly(ada, ending):
    daemon = ada.spawn("daemon")
    ada.host.run("until earshot status; do sleep 0.05; done")
    ada.host.run(ending.format(pid=ada.json("status")["pid"]))
    assert daemon.wait() == 0
    assert ada.run("status", check=False).status == 1


@pytest.mark.parametrize(
    ("damage", "status", "words"),
    [
        (f"chmod 500 {DATA}", 1, "cannot write to the data folder"),
        (f"yes | head -c 8192 > {DATA}/earshot.db", 1, "damaged"),
        (f"printf '\\143' | dd of={DATA}/earshot.db bs=1 seek=63 conv=notrunc", 1, "newer release"),
        (f": > {DATA}/earshot.db", 1, "it is empty; it is damaged"),
        (f"sed -i '2s/.$/g/' {DATA}/identity.pem", 1, "identity.pem is damaged"),
        (f": > {DATA}/identity.pem", 1, "identity.pem is damaged"),
        ("printf '# mine\\nvisible = maybe\\n' > ~/.config/earshot/config", 2, "line 2"),
    ],
)
def test_why_it_cannot_start_reaches_the_user(ada, damage, status, words):
    ada.start()
    ada.run("stop")
    ada.host.run(damage)
    before = ada.host.run(f"cksum {DATA}/earshot.db {DATA}/identity.pem").out
    failed = ada.run("peers", check=False)
    assert (failed.status, failed.err.count("\n"), words in failed.err) == (status, 1, True), failed.err
    assert ada.host.run(f"cksum {DATA}/earshot.db {DATA}/identity.pem").out == before


def test_settings_apply_at_once(ada):
    ada.start()
    ada.configure(name="Ada L", port="50000", visible="no")
    assert {"name": "Ada L", "port": 50000, "visible": False}.items() <= ada.json("status").items()
    ada.configure(transports="rfcomm,le")
    assert (ada.transport("tcp")["state"], ada.json("status")["port"]) == ("off", None)


def test_wrong_input_gets_one_line_and_exit_2(ada):
    ada.start()
    for words in (
        ["send", "nobody", "hi"],
        ["send", "", "hi"],
        ["invite", "x" * 200],
        ["config", "name", "x" * 64],
        ["config", "colour", "red"],
        ["peers", "--wait", "nan"],
        ["ping", "bob", "--via", "pigeon"],
        ["connect", "[[["],
        ["--profile", "../up", "status"],
    ):
        failed = ada.run(*words, check=False)
        assert (failed.status, failed.out, failed.err.count("\n")) == (2, "", 1), (words, failed.err)


def test_a_preloaded_library_that_sets_a_variable_takes_no_argument_away(ada):
    source = '__attribute__((constructor)) void early(void) { setenv("EARLY", "1", 1); }'
    ada.host.run(f"echo '{source}' | gcc -include stdlib.h -shared -fPIC -xc - -o early.so")
    ada.host.run("LD_PRELOAD=./early.so earshot config name 'Ada L'")
    assert ada.json("config", "name") == {"name": "Ada L"}
