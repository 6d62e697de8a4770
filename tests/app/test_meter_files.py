from plateau_tui.screens.context.view import find_meters


def test_a_step_with_no_count_is_not_plotted_as_zero(project):
    rows = [f'{{"worker_prompt_tokens": {count}}}\n' for count in ("900", "null", "950")]
    project.write("qa-artifacts/orch/r1/meter.jsonl", "".join(rows))
    (meter,) = find_meters(project.root)
    assert [series.values for series in meter.series] == [(900, 950)]
