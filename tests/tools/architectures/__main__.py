"""How many of mindnlp's architectures train or export after `msfix --write --unsafe`, on MindSpore 2.10.

python -m tests.tools.architectures FOLDER [--export | --verify] [--logs FOLDER] [NAME...]

The first run installs mindnlp 0.3.1 into FOLDER, and keeps the eager numbers of the published code there.
"""

import argparse
import json
import math
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

# Those that run eagerly on the CPU with a small configuration.
NAMES = """albert altclip bart beit bert bert-generation big_bird bigbird_pegasus biogpt blenderbot blenderbot-small
    blip blip-2 bloom clip clip_vision_model convbert cpmant deberta gemma gpt2 gpt_bigcode gpt_pangu llama mamba mbart
    minicpm mistral mixtral olmo opt pegasus phi phi3 qwen2 qwen2_moe roberta segformer starcoder2 t5 xlm-roberta
    xlnet"""
REQUIREMENTS = """mindspore==2.10.0 numpy<2 datasets<3 pyarrow==16.1.0 huggingface-hub<0.30 tokenizers==0.19.1
    ml-dtypes<0.5 evaluate sentencepiece regex addict pyctcdecode jieba pytest==7.2.0"""
WORKER = Path(__file__).with_name("worker.py")
VERDICTS = ("work", "diagnosed", "missed", "harmed")


def install(folder):
    """An interpreter that can import mindnlp's sources, and the folder that holds those."""
    python, sources = folder / "mindnlp-env" / "bin" / "python", folder / "mindnlp"
    if not sources.exists():
        subprocess.run([sys.executable, "-m", "venv", folder / "mindnlp-env"], check=True)
        pip = [python, "-m", "pip", "install", "--quiet"]
        subprocess.run([*pip, *REQUIREMENTS.split()], check=True)
        subprocess.run([*pip, "--no-deps", "--no-compile", "--target", sources, "mindnlp==0.3.1"], check=True)
    return python, sources


def run(python, mode, root, names):
    """Map each name to the numbers of the steps that it got through, and the error that stopped it."""
    done = subprocess.run([python, "-B", WORKER, mode, root, *names], stdout=subprocess.PIPE, text=True, check=True)
    return dict(json.loads(line) for line in done.stdout.splitlines() if line.startswith("["))


def references(python, sources, names, cache):
    known = json.loads(cache.read_text()) if cache.exists() else {}
    if missing := [name for name in names if name not in known]:
        known |= run(python, "pynative", sources, missing)
        cache.write_text(json.dumps(known))
    return known


def rewrite(root, *options):
    """Apply all fixes, and give the findings that are left."""
    msfix = [sys.executable, "-m", "msfix", *options]
    written = subprocess.run([*msfix, "--write", "--unsafe", "mindnlp"], cwd=root, capture_output=True, text=True)
    if written.returncode > 1:
        sys.exit(written.stderr)
    return json.loads(subprocess.run([*msfix, "--format", "json", "mindnlp"], cwd=root, capture_output=True).stdout)


def fault(outcome, reference, steps):
    """How a run departs from the published code's eager run, or ""."""
    for step in steps:
        if step not in outcome:
            return f"{step}: {outcome['error']}"
        found, wanted = outcome[step], reference[step]
        pairs = zip(found, wanted, strict=False)
        if len(found) != len(wanted) or not all(math.isclose(*pair, rel_tol=2e-3, abs_tol=2e-3) for pair in pairs):
            return f"{step}: other numbers"
    return ""


def judge(reference, eager, compiled, steps, findings):
    if harm := fault(eager, reference, ("forward", "gradient")):
        return "harmed", harm
    if not (failure := fault(compiled, reference, steps)):
        return "work", ""
    path, line = compiled.get("place", ("", 0))
    is_named = any(each["path"] == path and each["line"] <= line <= each["end_line"] for each in findings)
    return "diagnosed" if is_named else "missed", f"{failure} ({path}:{line})" if path else failure


def timed(command, root):
    start = time.perf_counter()
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    return done.stdout, time.perf_counter() - start


def verify(python, root, name):
    """Print what --verify says of an architecture. For one that works, compare its time with that of two plain runs."""
    for script in ("worker.py", "step.py"):
        shutil.copy(WORKER.with_name(script), root)
    options = ["--verify", f"step.py pynative {name}", "--python", python, "--format", "json"]
    output, seconds = timed([sys.executable, "-m", "msfix", *options, "mindnlp"], root)
    report = json.loads(output)
    print(f"{name}: {report['verdict']}, in {seconds:.0f} s")
    for cause in report["causes"]:
        print(f"    {cause['path']}:{cause['line']}: {cause['message']}")
    if report["verdict"] == "same":
        plain = sum(timed([python, "step.py", mode, name], root)[1] for mode in ("pynative", "graph"))
        print(f"    {seconds / plain:.2f} times its two plain runs")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=lambda text: Path(text).absolute())
    parser.add_argument("names", nargs="*", default=NAMES.split())
    parser.add_argument("--export", action="store_true", help="rewrite for the strict level, and export to MindIR")
    parser.add_argument("--verify", action="store_true", help="after the rewrite, run msfix --verify on each")
    parser.add_argument("--logs", type=Path, help="a folder for the whole error of each architecture that fails")
    options = parser.parse_intermixed_args()
    python, sources = install(options.folder)
    with tempfile.TemporaryDirectory() as root:
        shutil.copytree(sources / "mindnlp", Path(root, "mindnlp"))
        findings = rewrite(root, "--syntax-level", "strict" if options.export else "lax")
        if options.verify:
            for name in options.names:
                verify(python, root, name)
            return 0
        expected = references(python, sources, options.names, options.folder / "mindnlp-eager.json")
        eager = run(python, "pynative", root, options.names)
        compiled = run(python, "export" if options.export else "graph", root, options.names)
    counts, steps = Counter(), ("forward",) if options.export else ("forward", "gradient")
    for name in options.names:
        verdict, reason = judge(expected[name], eager[name], compiled[name], steps, findings)
        counts[verdict] += 1
        if reason:
            print(f"{name}: {verdict}: {reason}")
        if options.logs and "log" in compiled[name]:
            options.logs.mkdir(parents=True, exist_ok=True)
            (options.logs / f"{name}.log").write_text(compiled[name]["log"], "utf-8")
    print(f"of {len(options.names)}: " + ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS))
    return 1 if counts["harmed"] else 0


if __name__ == "__main__":
    sys.exit(main())
