# SPDX-License-Identifier: GPL-2.0-or-later
"""Each way in which an ELF file names another stays in the sysroot, and takes only the right file."""
import shutil

import pytest

from dwarf import MAIN, build, places, reference, symbolizer, without_inlined
from fixtures import address_of, build_id, domain, process_running, samples
from support import XENOPROF, Session, run

OTHER_MAIN = MAIN.replace("cells", "others") + "int more(void) { return stir(others); }\n"
NO_ID = "-Wl,--build-id=none"


def put(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    return shutil.move(source, target)


class Guest:
    """It ran a program at /bin/job, which is built outside its sysroot."""

    def __init__(self, make_session, directory, *flags):
        self.root, self.built = directory / "root", build(directory / "build", *flags)
        self.addresses, self.expected = reference(directory, *flags)
        self.session = make_session(domain(1, "web"), process_running(self.built, self.addresses, "/bin/job"))
        self.root.mkdir()

    def at(self, path):
        return self.root / str(path).lstrip("/")

    def places(self, *options, session=None):
        """And the warnings about files that were not found."""
        sysroot = [] if session else [f"--sysroot=web={self.root}"]
        report = (session or self.session).report("--by=address,line", "--sort=address", *sysroot, *options)
        return ([(row["line"] and row["line"].split("/")[-1], row["inlined"]) for row in report["rows"]],
                [warning for warning in report["warnings"] if "found no" in warning])

    def assert_whole(self, *options):
        assert self.places(*options) == (self.expected, [])

    def assert_lacks(self, name):
        ours, [warning] = self.places()
        assert name in warning and "--symbol-path" in warning
        assert [place for place, _ in ours] == [place for place, _ in self.expected]
        assert not any(set(inlined or "") - set("? <") for _, inlined in ours)

    def assert_has_only_ranges(self):
        """The program's own .eh_frame tells its three functions apart, without names or lines."""
        rows = self.session.counts("symbol,line", f"--sysroot=web={self.root}")
        assert [(symbol[:6], line) for symbol, line in rows] == [("job+0x", None)] * 3

    def assert_archive_is_whole(self):
        archive = Session(self.root.parent, "archive")
        self.session.run("archive", "-o", archive.path, f"--sysroot=web={self.root}")
        shutil.rmtree(self.root)
        shutil.rmtree(self.built.parent)
        assert self.places(session=archive) == (self.expected, [])


def share(program, name, *options):
    """Returns the shared file, which the program then knows by the name."""
    twin, shared = shutil.copy(program, program.with_name("twin")), program.with_name("common")
    run("dwz", *options, "-m", shared, "-M", name, program, twin)
    return shared


DWZ_FORMS = pytest.mark.parametrize("form", [[], ["--dwarf-5"]], ids=[".gnu_debugaltlink", ".debug_sup"])


@DWZ_FORMS
@pytest.mark.parametrize("name", ["/usr/lib/debug/.dwz/common", "../../.dwz/common"])
def test_shared_dwarf_in_the_sysroot(make_session, tmp_path, form, name):
    """As in Fedora, the name counts from where the link in .build-id leads."""
    guest = Guest(make_session, tmp_path)
    shared, own_id = share(guest.built, name, *form), build_id(guest.built)
    put(guest.built, guest.at("/usr/lib/debug/usr/bin/job-1.0.debug"))
    by_id = guest.at(f"/usr/lib/debug/.build-id/{own_id[:2]}/{own_id[2:]}.debug")
    by_id.parent.mkdir(parents=True)
    by_id.symlink_to("/usr/lib/debug/usr/bin/job-1.0.debug")
    guest.assert_lacks("common")
    put(shared, guest.at("/usr/lib/debug/.dwz/common"))
    guest.assert_whole()
    guest.assert_archive_is_whole()


@DWZ_FORMS
@pytest.mark.parametrize("name", ["{}/build/common", "../../build/common", "/link"])
def test_shared_dwarf_outside_the_sysroot_needs_the_symbol_path(make_session, tmp_path, form, name):
    guest = Guest(make_session, tmp_path)
    shared = share(guest.built, name.format(tmp_path), *form)
    put(guest.built, guest.at("/bin/job"))
    guest.at("/link").symlink_to(shared)
    guest.assert_lacks(name.split("/")[-1])
    put(shared, tmp_path / "path/deep" / name.split("/")[-1])
    guest.assert_whole("--symbol-path", tmp_path / "path")


@DWZ_FORMS
def test_the_shared_dwarf_of_another_build_is_not_used(make_session, tmp_path, form):
    guest = Guest(make_session, tmp_path)
    share(guest.built, "/common", *form)
    put(guest.built, guest.at("/bin/job"))
    put(share(build(tmp_path / "other", main=OTHER_MAIN), "/common", *form), guest.at("/common"))
    guest.assert_lacks("/common")


def test_shared_dwarf_is_found_by_its_build_id_too(make_session, tmp_path):
    guest = Guest(make_session, tmp_path)
    shared = share(guest.built, "/gone")
    put(guest.built, guest.at("/bin/job"))
    own_id = build_id(shared)
    guest.assert_whole("--symbol-path", shared.parent)
    put(shared, guest.at(f"/usr/lib/debug/.build-id/{own_id[:2]}/{own_id[2:]}.debug"))
    guest.assert_whole()


VERSIONS = pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])


@VERSIONS
def test_split_dwarf_is_read_only_inside_the_sysroot(make_session, tmp_path, version):
    guest = Guest(make_session, tmp_path, "-gsplit-dwarf", version)
    objects = guest.built.with_name("obj")
    put(guest.built, guest.at("/bin/job"))
    guest.assert_lacks(".dwo")
    guest.assert_whole("--symbol-path", objects)
    put(objects, guest.at(objects))
    guest.assert_whole()
    guest.assert_archive_is_whole()


@VERSIONS
def test_the_split_dwarf_of_another_build_is_not_used(make_session, tmp_path, version):
    guest = Guest(make_session, tmp_path, "-gsplit-dwarf", version)
    put(guest.built, guest.at("/bin/job"))
    other = build(tmp_path / "other", "-gsplit-dwarf", version, "-O1", main=OTHER_MAIN)
    put(other.with_name("obj"), guest.at(guest.built.with_name("obj")))
    guest.assert_lacks(".dwo")


def separate(program, name="job.dbg"):
    """Strips the program, and returns its debug file."""
    debug = program.with_name(name)
    run("objcopy", "--only-keep-debug", program, debug)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)
    return debug


def test_a_package_beside_a_stripped_program(make_session, tmp_path):
    guest = Guest(make_session, tmp_path, "-gsplit-dwarf", "-gdwarf-4")
    other = build(tmp_path / "other", "-gsplit-dwarf", "-gdwarf-4", "-O1", main=OTHER_MAIN)
    put(separate(guest.built), guest.at("/usr/lib/debug/bin/job.dbg"))
    put(guest.built, guest.at("/bin/job"))
    run("dwp", "-o", guest.at("/bin/job.dwp"), *other.parent.glob("obj/*.dwo"))
    guest.assert_lacks(".dwp")
    run("dwp", "-o", guest.at("/bin/job.dwp"), *guest.built.parent.glob("obj/*.dwo"))
    guest.assert_whole()
    guest.assert_archive_is_whole()


@pytest.mark.parametrize("flags", [[], [NO_ID]], ids=["build-id", "CRC"])
@pytest.mark.parametrize("directory", ["/bin", "/bin/.debug", "/usr/lib/debug/bin"])
def test_a_debug_link(make_session, tmp_path, directory, flags):
    guest = Guest(make_session, tmp_path, *flags)
    debug, target = separate(guest.built), guest.at(directory) / "job.dbg"
    put(guest.built, guest.at("/bin/job"))
    put(separate(build(tmp_path / "other", *flags, main=OTHER_MAIN)), target)
    guest.assert_has_only_ranges()

    target.unlink()
    target.symlink_to(debug)
    guest.assert_has_only_ranges()

    target.unlink()
    put(debug, target)
    assert set(guest.session.counts("symbol", f"--sysroot=web={guest.root}")) == {"main", "grind", "polish"}
    guest.assert_whole()
    guest.assert_archive_is_whole()


def test_a_debug_file_that_nothing_vouches_for_is_not_used(make_session, tmp_path):
    guest = Guest(make_session, tmp_path, NO_ID)
    run("strip", guest.built)
    put(guest.built, guest.at("/bin/job"))
    put(build(tmp_path / "other", NO_ID, main=OTHER_MAIN), guest.at("/bin/job.debug"))
    guest.assert_has_only_ranges()


@pytest.mark.parametrize("flags", [[], [NO_ID]], ids=["build-id", "CRC"])
@pytest.mark.parametrize("strip", ["--strip-all", "--strip-debug"])
def test_a_named_kernel_leads_to_its_debug_file(make_session, tmp_path, strip, flags):
    path = build(tmp_path, "-static", "-nostdlib", "-Wl,-e,main", *flags)
    address = address_of(path, "polish")
    [(place, inlined)] = symbolizer(path, [address])
    run("objcopy", "--only-keep-debug", path, tmp_path / "job.dbg")
    run("objcopy", strip, f"--add-gnu-debuglink={tmp_path / 'job.dbg'}", path)
    session, archive = make_session(samples(1, 1, address)), Session(tmp_path, "archive")
    assert places(path, [address]) == ([(place, inlined)], "")
    session.run("archive", "-o", archive.path, f"--vmlinux=1={path}")
    assert session.counts("symbol,line", f"--vmlinux=1={path}") == {("polish", place): 1}
    (tmp_path / "job.dbg").unlink()
    assert archive.counts("symbol,line") == {("polish", place): 1}


def test_a_named_file_leads_only_below_its_own_directory(tmp_path):
    path = build(tmp_path / "build", "-gsplit-dwarf")
    addresses, expected = reference(tmp_path)
    moved = put(path, tmp_path / "moved/job")
    ours, warnings = places(moved, addresses)
    assert ours == without_inlined(expected) and warnings.count("found no obj/") == 1
    assert places(moved, addresses, "--symbol-path", tmp_path / "build") == (expected, "")
    put(tmp_path / "build/obj", tmp_path / "moved/obj")
    assert places(moved, addresses) == (expected, "")


def test_the_systems_debug_directory_serves_a_named_file_and_no_guests(make_session, tmp_path):
    guest = Guest(make_session, tmp_path)
    put(share(guest.built, "/usr/lib/debug/.dwz/common"), tmp_path / "debug/.dwz/common")
    program = put(guest.built, guest.at("/bin/job"))

    # In a mount namespace of its own, so that this machine's directory is not touched.
    def with_directory(*arguments):
        return run("unshare", "--map-root-user", "--mount", "sh", "-c",
                   'mount --bind "$0" /usr/lib/debug && exec "$@"', tmp_path / "debug", XENOPROF,
                   *arguments).stdout

    assert "stir < blend" in with_directory("symbols", "--lines", program, *map(hex, guest.addresses))
    report = with_directory("report", *guest.session.options, "--by=line", f"--sysroot=web={guest.root}")
    assert "job.h:4" in report and "stir" not in report


def test_one_guests_file_never_names_anothers_code(make_session, tmp_path):
    path = build(tmp_path / "build")
    addresses = [address_of(path, "grind")]
    session = make_session(domain(1, "web"), domain(2, "db"), process_running(path, addresses),
                           process_running(path, addresses, domid=2))
    for owner, other in (("web", "db"), ("db", "web")):
        counts = session.counts("domain,symbol,line", f"--sysroot={owner}={path.parent}")
        assert (other, None, None) in counts and (owner, "grind") in {key[:2] for key in counts}


def test_a_guests_file_leads_to_no_source_outside_the_sysroot(make_session, tmp_path):
    guest = Guest(make_session, tmp_path)
    sources = guest.built.parent
    put(guest.built, guest.at("/bin/job"))

    def text(*options):
        return guest.session.run("annotate", "--lines", f"--sysroot=web={guest.root}", *options,
                                 cwd=sources).stdout

    assert "polish(p)" not in text()
    assert "polish(p)" in text("--source-path", sources)
    put(sources / "grind.c", guest.at(sources / "grind.c"))
    assert "polish(p)" in text()
