"""A service that was killed names the model, and continues after it."""

import pytest

from harness import wait_until, write_fan


@pytest.fixture
def restart(start, socket_directory):
    """restart(*options) kills the previous service, and starts another on the same control socket."""
    started = []

    def restart_service(*options):
        if started:
            started[-1].close()
        path = socket_directory / "0/control"
        started.append(start("--service", "--interval", 9999, *options, control=path))
        return started[-1]

    return restart_service


@pytest.fixture
def models(tmp_path):
    return [write_fan(tmp_path / f"{name}.obj", count) for count, name in enumerate("abc", 1)]


def step_and_wait_for_preload(running, verb="next"):
    running.request(verb)
    return wait_until(lambda: not (status := running.status())["loading"] and status)["triangles"]


def test_one_kill_while_drawing_skips_the_model_once_and_two_quarantine_it(restart, models):
    assert step_and_wait_for_preload(restart(*models)) == 2
    running = restart(*models)
    assert running.status()["triangles"] == 3
    assert "b.obj: the previous process was killed while drawing" in running.read_log()
    assert step_and_wait_for_preload(running, "previous") == 2
    running = restart(*models)
    assert [step_and_wait_for_preload(running) for _ in range(3)] == [1, 3, 1]
    assert running.read_log().count("b.obj: quarantined") == 1
    running.request("reload")
    assert step_and_wait_for_preload(running) == 2


def test_a_kill_while_loading_quarantines_the_file_until_it_changes(restart, models, endless_models,
                                                                    socket_directory):
    playlist = [models[0], *endless_models, models[2]]
    running = restart(*playlist)
    wait_until(lambda: b"e.obj" in running.socket.with_suffix(".state").read_bytes())
    running.close()
    running = restart(*playlist)
    assert "e.obj: the previous process was killed while loading this model and drawing" in running.read_log()
    assert [running.status()["triangles"], step_and_wait_for_preload(running)] == [3, 1]
    write_fan(socket_directory / "new", 7).rename(endless_models[0])
    wait_until(lambda: step_and_wait_for_preload(running) == 7)


def test_a_sole_model_is_shown_after_any_number_of_kills(restart, models):
    for _ in range(4):
        assert restart(models[0]).status()["triangles"] == 1


def test_a_clean_exit_leaves_no_record(restart, models):
    running = restart(*models)
    running.quit()
    assert not running.socket.with_suffix(".state").exists()
    running = restart(*models)
    assert (running.status()["triangles"], running.read_log()) == (1, "")


def test_another_file_at_the_journal_path_is_left_alone(start, socket_directory):
    (socket_directory / "s.state").write_text("mine")
    running = start("--service", control=socket_directory / "s")
    running.quit()
    assert (socket_directory / "s.state").read_text() == "mine" and "s.state" in running.read_log()
