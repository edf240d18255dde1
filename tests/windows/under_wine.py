"""Unpacks the Windows archive, runs it under Wine, and compares it with the Linux build.

`./build.sh windows` builds both and runs this.
"""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from collections.abc import Mapping
from pathlib import Path

SOURCE_DIRECTORY = Path(__file__).resolve().parents[2]
BUILD_DIRECTORY = SOURCE_DIRECTORY / "build-windows"
TEMP_DIRECTORY = Path(tempfile.mkdtemp(prefix="rlhost-"))
# No single code page has all these letters.
INSTALL_PREFIX = TEMP_DIRECTORY / "Zoë's 日本語 😀 tools"
LINUX_COMMAND = [str(SOURCE_DIRECTORY / "build/bin/rlhost")]
WINDOWS_COMMAND = ["wine", str(INSTALL_PREFIX / "bin/rlhost.exe")]
WINE_ENVIRONMENT = {
    "WINEPREFIX": str(BUILD_DIRECTORY / "wine"),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",  # No downloads, and no menus.
    "LC_ALL": "C.UTF-8",
}


def run_command(*arguments: str | Path, expected_status: int = 0) -> tuple[str, str]:
    """Runs a command and returns its stdout and stderr, without newline translation."""
    process = subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True, timeout=900)
    stdout, stderr = process.stdout.decode(), process.stderr.decode()
    if process.returncode != expected_status:
        raise AssertionError(
            f"{arguments} exited with status {process.returncode}, expected {expected_status}:\n"
            f"{stdout}{stderr}"
        )
    return stdout, stderr


def build_for_windows(project: str) -> None:
    toolchain = SOURCE_DIRECTORY / "cmake/windows/toolchain.cmake"
    options = [
        "-G",
        "Ninja",
        "--toolchain",
        str(toolchain),
        f"-DCMAKE_PREFIX_PATH={INSTALL_PREFIX}",
    ]
    run_command("cmake", "-S", project, "-B", f"{project}/build", *options)
    run_command("cmake", "--build", f"{project}/build")


def list_differing_files(
    left_directory: str, right_directory: str, ignored: tuple[str, ...] = ()
) -> list[str]:
    """Lists the files that differ between two output directories, except timing.json."""
    left, right = (
        {
            str(f.relative_to(directory)): f.read_bytes()
            for f in Path(directory).rglob("*")
            if f.is_file()
        }
        for directory in (left_directory, right_directory)
    )
    assert "summary.json" in left
    names = (left.keys() | right.keys()) - {"timing.json", *ignored}
    return sorted(name for name in names if left.get(name) != right.get(name))


def setUpModule() -> None:
    os.environ.update(WINE_ENVIRONMENT)
    os.chdir(TEMP_DIRECTORY)
    archive = max(BUILD_DIRECTORY.glob("rlhost-*.zip"), key=os.path.getmtime)
    shutil.unpack_archive(archive)
    Path(archive.stem).rename(INSTALL_PREFIX)
    # Wine's own processes would otherwise start with each command, and keep its pipes open.
    Path(WINE_ENVIRONMENT["WINEPREFIX"]).mkdir(exist_ok=True)
    for arguments in (["wineserver", "--persistent=60"], ["wineboot"]):
        subprocess.run(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def tearDownModule() -> None:
    shutil.rmtree(TEMP_DIRECTORY)


class LinuxParityTest(unittest.TestCase):
    def test_every_bundled_manifest_gives_the_same_bytes(self) -> None:
        manifests = sorted(INSTALL_PREFIX.glob("share/rlhost/manifests/*/*.json"))
        self.assertEqual(len(manifests), len(list(SOURCE_DIRECTORY.glob("manifests/*/*.json"))))
        for manifest in manifests:
            with self.subTest(f"{manifest.parent.name}/{manifest.name}"):
                summaries = [
                    run_command(
                        *executable, "run", os.path.relpath(manifest), "--json", "--out", directory
                    )[0]
                    for executable, directory in (
                        (LINUX_COMMAND, "linux"),
                        (WINDOWS_COMMAND, "windows"),
                    )
                ]
                self.assertEqual(*summaries)
                # These files contain the absolute path of any file that the study reads.
                reads_file = str(TEMP_DIRECTORY) in Path("linux/manifest.json").read_text()
                ignored = ("manifest.json", "report.html") if reads_file else ()
                self.assertEqual(list_differing_files("linux", "windows", ignored), [])
            for directory in ("linux", "windows"):
                shutil.rmtree(directory, ignore_errors=True)

    def test_the_catalogue_is_the_same(self) -> None:
        self.assertEqual(
            run_command(*WINDOWS_COMMAND, "schema")[0], run_command(*LINUX_COMMAND, "schema")[0]
        )

    def test_paths_and_arguments_support_unicode(self) -> None:
        label = 'ε "quoted" \\" 😀 trailing\\'
        Path("données").mkdir()
        Path("données/模型.csv").write_text(
            "state,action,next_state,probability,reward\nété,go,fin,1,3\n"
        )
        environment = {"type": "table", "params": {"path": "模型.csv"}}
        study = {"environment": environment, "agents": [{"type": "sarsa"}], "episodes": 5}
        Path("données/é.json").write_text(json.dumps(study, ensure_ascii=False))
        command = ["run", "données\\é.json", "--out", "结果", "--set", f"agents[0].label={label}"]
        run_command(*WINDOWS_COMMAND, *command)
        run_command(*WINDOWS_COMMAND, *command, "--force")
        result = json.loads(Path("结果/summary.json").read_text())["results"][0]
        self.assertEqual((result["label"], result["mean_return"]), (label, 3))
        run_command(*WINDOWS_COMMAND, "report", "结果")
        run_command(*WINDOWS_COMMAND, "run", "结果/manifest.json", "--out", "again")
        self.assertEqual(list_differing_files("结果", "again"), [])

    def test_loading_an_invalid_library_is_an_input_error(self) -> None:
        Path("text.dll").write_text("no library")
        _, stderr = run_command(*WINDOWS_COMMAND, "list", "--plugin", "text", expected_status=2)
        self.assertIn("text.dll cannot be loaded: ", stderr)


class UserPluginTest(unittest.TestCase):
    def test_new_projects_build_against_the_archive_and_pass_the_checks(self) -> None:
        for kind in ("environment", "agent"):
            name = f"my_{kind}"
            run_command(*WINDOWS_COMMAND, "new", kind, name)
            build_for_windows(name)
            run_command(*WINDOWS_COMMAND, "check", f"{name}/build/{name}.dll")
            (manifest,) = Path(name).glob("*.json")
            run_command(*WINDOWS_COMMAND, "run", manifest)


class SupervisionTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        Path("faulty").mkdir()
        Path("faulty/CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 4.4)\nproject(faulty CXX)\n"
            # As in the starters. GCC's module mapper cannot parse the quote in INSTALL_PREFIX.
            "set(CMAKE_CXX_SCAN_FOR_MODULES OFF)\n"
            "find_package(rlhost REQUIRED)\n"
            f'rlhost_add_plugin(faulty "{SOURCE_DIRECTORY}/tests/test_plugins/faulty.cpp")\n'
        )
        build_for_windows("faulty")

    def write_study(self, agent: Mapping[str, object], environment: str) -> list[str]:
        """Writes a manifest with `agent` between two working agents, and returns its command."""
        agents = [{"type": "q_learning"}, agent, {"type": "sarsa"}]
        study = {"environment": {"type": environment}, "agents": agents, "runs": 640, "steps": 50}
        Path("study.json").write_text(json.dumps({"plugins": ["faulty/build/faulty"], **study}))
        return [*WINDOWS_COMMAND, "run", "study.json"]

    def test_a_faulty_plugin_does_not_affect_other_jobs(self) -> None:
        def run_with_fault(fault: str, expected_status: int) -> tuple[list[object], str]:
            agent = {"type": "faulty_agent", "params": {"fault": fault, "call": "act"}}
            options = ["--json", "--time-limit", "2" if fault == "hang" else "60"]
            stdout, stderr = run_command(
                *self.write_study(agent, "faulty_environment"),
                *options,
                expected_status=expected_status,
            )
            return json.loads(stdout)["results"], stderr

        expected_results, _ = run_with_fault("none", 0)
        for fault, expected_message in {
            "crash": "crashed (access violation) in act",
            "abort": "aborted in act",
            "exit": "exited with status 0 in act",
            "throw": "failed in act: something broke",
            "hang": "hung for 2 s in act",
        }.items():
            with self.subTest(fault):
                actual_results, stderr = run_with_fault(fault, 1)
                self.assertIn(f"faulty_agent of faulty.dll {expected_message}", stderr)
                self.assertEqual(actual_results[::2], expected_results[::2])

    def test_an_interrupted_study_resumes_to_the_same_bytes(self) -> None:
        sleeper = {"type": "toy_sleeper", "params": {"microseconds": 10_000}}
        command = self.write_study(sleeper, "cliff_walking")
        run_command(*command, "--out", "uninterrupted", "--threads", "10")
        for stop_signal in (signal.SIGINT, signal.SIGKILL):  # Wine turns the first into Ctrl-C.
            with self.subTest(stop_signal.name):
                interrupted_command = [*command, "--out", stop_signal.name]
                with subprocess.Popen(
                    [*interrupted_command, "--threads", "1"], stderr=subprocess.PIPE
                ) as host:
                    while not Path(stop_signal.name, "checkpoint/1.blocks").exists():
                        self.assertIsNone(host.poll())
                        time.sleep(0.01)
                    self.assertIn(
                        "in use",
                        run_command(*interrupted_command, "--resume", expected_status=2)[1],
                    )
                    host.send_signal(stop_signal)
                    # The pipe closes when the worker exits too; it must not finish the study.
                    stderr = host.communicate()[1].decode()
                self.assertFalse(Path(stop_signal.name, "summary.json").exists())
                self.assertEqual("--resume" in stderr, stop_signal == signal.SIGINT)
                run_command(*interrupted_command, "--resume", "--threads", "10")
                self.assertEqual(list_differing_files("uninterrupted", stop_signal.name), [])


if __name__ == "__main__":
    unittest.main(verbosity=2)
