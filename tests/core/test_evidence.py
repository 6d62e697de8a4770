import json

import pytest

from plateau_core import Arm, PlateauError, check_seal, compare_arms, seal, slope, steps_until
from plateau_core.arms import read_arm

CLIMBING = (100, 1100, 2000, 3200, 4100, 5000)
FLAT = (500, 510, 505, 520, 515, 525)


def test_slope_and_steps_left():
    assert [slope(values) for values in ([], [5], [1, 3, 5], [0, 1, 1])] == [0, 0, 2, 0.5]
    cases = [(142_000, 6400), (200_001, 6400), (5, 0)]
    assert [steps_until(now, growth, 200_000) for now, growth in cases] == [9, 0, None]


@pytest.mark.parametrize(
    ("control", "plateau", "completion", "verdict"),
    [
        (CLIMBING, FLAT, 1, "WIN"),
        (CLIMBING, FLAT[:4], 1, "WIN"),
        (CLIMBING, FLAT, 0.5, "PARTIAL"),
        (CLIMBING, CLIMBING, 1, "NULL"),
        (FLAT[::-1], FLAT, 1, "UNSCORABLE"),
        (CLIMBING, (5,), 1, "UNSCORABLE"),
        ((100, 9000, 50, 8000, 40, 9000), FLAT, 1, "INCONCLUSIVE"),
    ],
)
def test_verdicts(control, plateau, completion, verdict):
    arms = Arm("a", control), Arm("b", plateau, completion)
    assert compare_arms(*arms).verdict == verdict
    assert compare_arms(*arms) == compare_arms(*arms)


def test_the_interval_of_two_straight_lines_is_their_difference():
    assert compare_arms(Arm("a", (0, 10, 20, 30)), Arm("b", (5, 6, 7))).interval == (9, 9)


def test_an_arm_from_a_meter(project):
    rows = [{"worker_prompt_tokens": 7, "outcome": word} for word in ("gated", "rejected")]
    project.write("run/meter.jsonl", "\r\n\r\n".join(map(json.dumps, rows)))
    assert read_arm(project.root / "run") == Arm("run", (7, 7), 0.5)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", '{"context_tokens": 1}\n{"cont', "a.jsonl:2: not valid JSON"),
        ("a.json", '{"context": [1, NaN], "completion": true}', "step 2 needs a number"),
        ("a.json", '{"context": [1, 2]}', 'has no "completion"'),
        ("a.json", "[]", 'has no "context"'),
    ],
)
def test_a_bad_arm_is_named(project, name, text, message):
    with pytest.raises(PlateauError, match=message):
        read_arm(project.write(name, text))


def test_the_published_vector(project):
    head = seal([project.write("a.txt", "hi\n")], project.root / "manifest.jsonl", now=1.0)
    assert head == "sha256:84f75ee8eb997e26db14a209d31123693ad3269c3b744094339e0a6ac5b32ab9"
    assert (project.root / "a.txt").stat().st_mode & 0o777 == 0o444


@pytest.fixture
def sealed(project):
    for name, tokens in (("a", CLIMBING), ("b", FLAT)):
        project.write(f"ab/{name}.json", json.dumps({"context": tokens, "completion": True}))
    done = project.plateau("seal", "ab/a.json", "ab/b.json", "--manifest", "ab/manifest.jsonl")
    assert done.returncode == 0, done.stderr
    return project.root / "ab/manifest.jsonl"


def test_an_unlisted_file_is_only_named(project, sealed):
    project.write("ab/notes.txt", "")
    done = project.plateau("seal", "--check", sealed)
    assert (done.returncode, done.stdout.splitlines()[0]) == (0, "unlisted  notes.txt")
    assert project.plateau_json("compare", "ab/a.json", "ab/b.json")["verdict"] == "WIN"


def test_tampered_and_missing_files_fail_and_are_not_scored(project, sealed):
    (project.root / "ab/b.json").unlink()
    assert check_seal(sealed).missing == ("b.json",)
    project.write("ab/b.json", json.dumps({"context": [1, 1], "completion": True}))
    done = project.plateau("seal", "--check", sealed)
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, "tampered  b.json")
    done = project.plateau("compare", "ab/a.json", "ab/b.json")
    assert (done.returncode, done.stdout) == (1, "")
    assert "b.json: changed after it was sealed" in done.stderr


@pytest.mark.parametrize(
    ("edit", "fault"),
    [
        (lambda lines: lines[:1], "shortened"),
        (lambda lines: lines[1:], "does not follow"),
        (lambda lines: [lines[0].replace("raw", "cooked"), lines[1]], "was altered"),
        (lambda lines: [*lines, "{"], "line 3 is not"),
    ],
)
def test_an_edited_manifest_fails(sealed, edit, fault):
    sealed.write_text("\n".join(edit(sealed.read_text().splitlines())))
    assert fault in check_seal(sealed).chain_faults[0]


def test_sealing_is_all_or_nothing(project, sealed):
    before = sealed.read_text()
    with pytest.raises(PlateauError, match="already sealed"):
        seal([project.write("ab/new.txt", "x"), project.root / "ab/a.json"], sealed)
    assert sealed.read_text() == before


def test_plateaus_own_run(project, reference_data):
    folder = reference_data("demo6b")
    arms = sorted(folder.glob("*_completion.json"))
    result = project.plateau_json("compare", *arms)
    slopes = result["control"]["slope"], result["plateau"]["slope"]
    assert (result["verdict"], slopes) == ("WIN", (6859.743, 103.0))
    check = check_seal(folder / "manifest.jsonl")
    assert (check.chain_faults, check.tampered, check.ok) == ((), (), False)
    assert "arm1_fullhistory_step1_prompt.txt" in check.missing
