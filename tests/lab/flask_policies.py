# SPDX-License-Identifier: GPL-2.0-or-later
"""FLASK policies for the lab: Xen's own example, changed as docs/security.md says."""
import re
import shutil

from support import TOP, lab_build, run


def documented_rules():
    return re.findall(r"^allow .*;", (TOP / "docs/security.md").read_text(), re.M)


def replace(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def prepare_host(inputs):
    """Fills the lab's /in, and returns the options that boot a Xen with FLASK."""
    built, tree = lab_build("xen", "flask"), inputs.parent / "tree"
    source = tree / "tools/flask/policy"
    shutil.copytree(built / "tree/tools/flask/policy", source)
    (tree / "xen").symlink_to(built / "tree/xen")
    (inputs / "policies").mkdir()

    def compile_as(name):
        run("make", "-C", source, "-f", "Makefile.common", f"FLASK_BUILD_DIR={source}",
            f"POLICY_FILENAME={inputs}/policies/{name}")

    rules = documented_rules()
    for_guests, = (rule for rule in rules if "nonprivprofile" in rule)
    with open(source / "modules/domU.te", "a") as module:
        module.write("\n".join(rule for rule in rules if " privprofile" not in rule) + "\n")

    # The example lets dom0 build such a guest, but not start it.
    with open(source / "modules/prot_domU.te", "a") as module:
        module.write("manage_domain(dom0_t, prot_domU_t)\n")
    compile_as("allowed")

    # No guest may take part, and one is out of dom0's reach.  A switch would keep its value.
    replace(source / "modules/domU.te", for_guests, "")
    replace(source / "modules/prot_domU.te", "if (!prot_doms_locked)", "if (prot_doms_locked)")
    compile_as("narrow")

    replace(source / "modules/dom0.te", " privprofile ", " ")
    compile_as("denied")
    return ["--xen", built / "xen.gz", "--xen-args", "xsm=flask flask=enforcing"]
