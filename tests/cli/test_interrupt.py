import signal
import subprocess
import sys

BUSY = """
import sys, threading
from protassay.cli import main
from protassay.core.parallel import thread_pool

@main.app.command()
def busy():
    with thread_pool(1) as pool:
        pool.submit(lambda: print("begun", flush=True) or threading.Event().wait()).result()

sys.argv[1:] = ["busy"]
main.main()
"""


def test_ctrl_c_does_not_wait_for_work_that_cannot_be_stopped():
    with subprocess.Popen(
        [sys.executable, "-c", BUSY],
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert process.stdout.readline() == b"begun\n"
            process.send_signal(signal.SIGINT)
            assert process.wait() == 130
        finally:
            process.kill()
