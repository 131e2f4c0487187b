"""Generate docs/methods.md from each method's notes: python docs/write_methods.py"""

from collections import defaultdict
from pathlib import Path

from benchmark.method import Fusion, Spec
from benchmark.methods.registry import list_installed_methods, resolve_method

INTRODUCTION = """# Methods

<!-- Written by docs/write_methods.py. Change the notes in reimplementations/, and run it again. -->

We follow a paper where it is explicit, and its authors' code where it is silent. The score is that of the last epoch.
The front ends and networks of ESResNet, LMCNet and TFNet are tested against outputs of the code that Guzhov et al.
ran. A BatchNorm layer that starts untrained discards its placeholder statistics at the first step, so that a short run
does not predict with them; pretrained statistics keep their momentum. ESResNet resets those of its ImageNet weights.

ResNet-50 and VGG-D are downloaded from Hugging Face (`timm/resnet50.tv_in1k`, `timm/vgg16.tv_in1k`). For VGG-M, give
the file `vggm-786f2434.pth` of the `pretrainedmodels` project with `--weights vggm=FILE`; without it, `--all` skips
its two methods. **The real VGG-M weights have not been run here**, only a random file of their shape.

Recent pretrained encoders run as [`hf:` methods](pretrained-encoders.md).
"""

TOPICS = ["`paper`", "`quick`", "Assumed", "The authors' code", "Settings"]


def render_methods_page() -> str:
    """Return the page as Markdown, with one section per source paper."""
    specs_by_source: dict[str, dict[str, Spec | Fusion]] = defaultdict(dict)
    for name in list_installed_methods():
        spec = resolve_method(name).spec
        specs_by_source[spec.notes.source or "Our baselines"][name] = spec
    sections = [render_section(source, specs) for source, specs in specs_by_source.items()]
    return "\n".join([INTRODUCTION, *sections])


def render_section(source: str, specs: dict[str, Spec | Fusion]) -> str:
    """Return the section headed `source`, for the methods in `specs`."""
    lines = [f"## {source}", "", "| Method | What it is |", "|---|---|"]
    lines += [f"| `{name}` | {spec.notes.summary} |" for name, spec in specs.items()]
    lines += ["", "| Topic | Note |", "|---|---|"]
    for topic in TOPICS:
        lines += render_topic_rows(topic, specs)
    return "\n".join([*lines, ""])


def render_topic_rows(topic: str, specs: dict[str, Spec | Fusion]) -> list[str]:
    """Return one row per distinct note on `topic`. A note that applies to only some of `specs` names them."""
    names_by_note = defaultdict(list)
    for name, spec in specs.items():
        for note in collect_notes(spec)[topic]:
            if note:
                names_by_note[note].append(f"`{name}`")
    rows = []
    for note, names in names_by_note.items():
        prefix = "" if len(names) == len(specs) else f"{', '.join(names)}: "
        rows.append(f"| {topic} | {prefix}{note} |")
    return rows


def collect_notes(spec: Spec | Fusion) -> dict[str, list[str]]:
    """Return the notes of `spec` on each of `TOPICS`."""
    setting_names = vars(spec.profiles["paper"]) if isinstance(spec, Spec) else {}
    return {
        "`paper`": [spec.notes.paper],
        "`quick`": [spec.notes.quick],
        "Assumed": list(spec.notes.assumptions),
        "The authors' code": list(spec.notes.departures),
        "Settings": [", ".join(f"`{name}`" for name in setting_names)],
    }


if __name__ == "__main__":
    Path(__file__).with_name("methods.md").write_text(render_methods_page(), "utf-8")
