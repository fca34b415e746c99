import os
import signal
import sys
import threading
import warnings

import pytest

from rutter_helm import Chart


def test_other_threads_run_during_a_render(chart_with):
    chart = Chart(chart_with("{{ range until 3000 }}{{ range until 1000 }}{{ end }}{{ end }}"))
    events = []
    go = threading.Event()
    other = threading.Thread(target=lambda: go.wait() and events.append("other"))
    other.start()
    interval = sys.getswitchinterval()
    # With this, the other thread runs only if this one gives up the interpreter's lock.
    sys.setswitchinterval(1000)
    try:
        go.set()
        for _ in range(100):
            if not events:
                chart.render()
        events.append("rendered")
    finally:
        sys.setswitchinterval(interval)
    other.join()
    assert events == ["other", "rendered"]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_children_of_a_busy_process_can_render():
    chart = Chart("fixtures/training")
    expected = bytes(chart.render(seed="s"))
    done = threading.Event()

    def keep_busy():
        while not done.is_set():
            Chart("fixtures/training").render()
            chart.render()

    threads = [threading.Thread(target=keep_busy) for _ in range(3)]
    for thread in threads:
        thread.start()
    try:
        for _ in range(40):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)
                child = os.fork()
            if child == 0:
                try:
                    signal.alarm(30)
                    outputs = {bytes(each.render(seed="s")) for each in (chart, Chart("fixtures/training"))}
                    os._exit(outputs != {expected})
                finally:
                    os._exit(2)
            assert os.waitpid(child, 0)[1] == 0
    finally:
        done.set()
        for thread in threads:
            thread.join()
