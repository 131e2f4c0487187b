"""The GitHub Actions workflow in docs/ci.md."""

import re

from samples import ROOT

MIN_MAJOR_VERSIONS = {"actions/checkout": 5, "actions/setup-python": 6}
"""The first release of each action that runs on Node 24. Earlier ones target retired Node versions."""


def test_actions_target_a_supported_node_version():
    page = (ROOT / "docs" / "ci.md").read_text("utf-8")
    actions = re.findall(r"uses: (\S+)@v(\d+)", page)
    assert len(actions) == page.count("uses:") > 0
    assert [name for name, version in actions if int(version) < MIN_MAJOR_VERSIONS[name]] == []
