# SPDX-License-Identifier: GPL-2.0-or-later
"""Building the live patch: what is refused, and the hooks' independence of their surroundings."""
import os
import re
import shutil

import pytest

from support import TOP, lab_build, run

SCRIPTS = TOP / "xen/scripts"


def script(name, *arguments):
    return run("python3", "-B", SCRIPTS / f"{name}.py", *arguments, check=False)


def compile_c(directory, name, text, *flags):
    (directory / f"{name}.c").write_text(text)
    run("gcc", "-O1", "-c", *flags, "-o", directory / name, directory / f"{name}.c")
    return directory / name


def xen_types(domain):
    return f"""
        struct domain {{ {domain} }} *d;
        struct vcpu {{ int id; }} *v;
        struct page_info {{ long count; }} *p;
        struct cpu_info {{ long top; }} *c;
        int vcpus(void) {{ return d->vcpus; }}
    """


@pytest.mark.parametrize("proof, flags", [("types", ["-g"]), ("code", [])])
@pytest.mark.parametrize("domain, fits", [("long id; int vcpus; int flags;", True),
                                          ("long id; long added; int vcpus; int flags;", False),
                                          ("long id; int flags; int vcpus;", False)])
def test_a_layout_that_differs_is_refused(tmp_path, proof, flags, domain, fits):
    xen = compile_c(tmp_path, "xen", xen_types("long id; int vcpus; int flags;"), *flags)
    result = script("prove_layouts", proof, xen, compile_c(tmp_path, "ours", xen_types(domain), "-g"))
    assert (result.returncode == 0) == fits
    assert fits or "the very source and configuration" in result.stderr


def test_dwarf_that_lacks_xens_types_proves_nothing(tmp_path):
    xen = compile_c(tmp_path, "xen", "struct other { int a; } *o;", "-g")
    result = script("prove_layouts", "types", xen, compile_c(tmp_path, "ours", xen_types("int vcpus;"), "-g"))
    assert result.returncode and "lacks struct cpu_info, struct domain" in result.stderr


@pytest.mark.parametrize("text, reason", [
    ("void register_cpu_notifier(void); void f(void) { register_cpu_notifier(); }", "this Xen frees"),
    ("void no_such_function(void); void f(void) { no_such_function(); }", "0 symbols called no_such"),
    ('int x __attribute__((section(".bss.percpu"))); int f(void) { return x; }', "section .bss.percpu"),
])
def test_what_the_loader_would_get_wrong_is_refused(tmp_path, text, reason):
    xen = lab_build("xen-stock", release="4.20") / "xen-syms"
    run("ld", "-r", "-T", SCRIPTS / "payload.lds", "-o", tmp_path / "code.o",
        compile_c(tmp_path, "f", text, "-g", "-fno-asynchronous-unwind-tables"))
    result = script("link_payload", xen, xen, tmp_path / "code.o", tmp_path / "payload")
    assert result.returncode and reason in result.stderr and not (tmp_path / "payload").exists()


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    path = tmp_path_factory.mktemp("xen") / "tree"
    run("dpkg-source", "--no-copy", "-x", next(lab_build("xen-stock", release="4.20").glob("*.dsc")), path)
    return path


def make_livepatch(tmp_path, tree, config):
    (tmp_path / "config").write_text(config)
    return run(TOP / "scripts/xenoprof-build-livepatch", "--output", tmp_path / "out", "--source", tree,
               "--syms", lab_build("xen-stock", release="4.20") / "xen-syms", "--config", tmp_path / "config",
               env={**os.environ, "XENOPROF_CACHE": str(tmp_path / "cache")}, check=False)


@pytest.mark.parametrize("old, new, reason", [
    ("CONFIG_LIVEPATCH=y", "", "without CONFIG_LIVEPATCH"),
    ("CONFIG_LIVEPATCH=y", "CONFIG_LIVEPATCH=y\nCONFIG_OF_A_VENDOR=y", "CONFIG_OF_A_VENDOR"),
    pytest.param("CONFIG_NR_CPUS=256", "CONFIG_NR_CPUS=512", "in the payload, and", marks=pytest.mark.full),
])
def test_another_configuration_gives_no_payload(tmp_path, tree, old, new, reason):
    config = (lab_build("xen-stock", release="4.20") / "config").read_text()
    assert old in config
    result = make_livepatch(tmp_path, tree, config.replace(old, new))
    assert result.returncode and reason in result.stderr and not list((tmp_path / "out").iterdir())


def test_the_source_of_another_version_is_refused():
    result = script("prove_layouts", "version", lab_build("xen-stock", release="4.20") / "xen-syms", "4.20.0")
    assert result.returncode and "the source is Xen 4.20.0" in result.stderr


@pytest.fixture
def hooked_files(tmp_path, tree):
    names = set(re.findall(r"^@\?? ([^ :]+)", (TOP / "xen/hooks").read_text(), re.M))
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(tree / "xen" / name, tmp_path / name)
    return [tmp_path / name for name in sorted(names)]


def test_the_hooks_fit_whatever_the_lines_around_them(tmp_path, hooked_files):
    for path in hooked_files:
        path.write_text(path.read_text().replace(";\n", ";\n    /* A vendor's line. */\n"))
    assert script("apply_hooks", TOP / "xen/hooks", tmp_path).returncode == 0
    assert re.search(r"callback\(regs, cpu\) \)\n +goto out;\n +if \( profiler_nmi\(regs\) \)",
                     (tmp_path / "arch/x86/traps.c").read_text())


def test_a_hook_with_two_places_is_named_and_changes_nothing(tmp_path, hooked_files):
    path = tmp_path / "arch/x86/domain.c"
    path.write_text(path.read_text().replace("    set_current(next);\n", "    set_current(next);\n" * 2))
    before = [path.read_text() for path in hooked_files]
    result = script("apply_hooks", TOP / "xen/hooks", tmp_path)
    assert result.returncode and "context_switch() in arch/x86/domain.c has 2 lines" in result.stderr
    assert [path.read_text() for path in hooked_files] == before
