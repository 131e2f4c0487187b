"""The paragraph for a reviewer that ends `bench audit`."""


def get_paragraph(result):
    return result.out.strip().splitlines()[-1]


def test_shuffled_urbansound8k_has_the_leaked_fraction_and_both_published_figures(shared, bench):
    paragraph = get_paragraph(bench("audit", shared / "us8k/UrbanSound8K.csv", "--split", "random"))
    # The accuracies are ESResNet-Attention's, in Table II of Guzhov et al.
    for expected in ("8,425 of 8,732 test clips (96.5 %)", "85.42 %", "98.84 %", "Guzhov et al. 2020", "2004.07301"):
        assert expected in paragraph


def test_esc50_has_its_own_official_figure(shared, bench):
    assert "On ESC-50 it reaches 91.50 %" in get_paragraph(bench("audit", shared / "esc/esc50.csv"))


def test_own_data_cites_no_published_figure(table, bench):
    paragraph = get_paragraph(bench("audit", table, "--split", "random"))
    assert "of 24 test clips" in paragraph
    assert "Guzhov" not in paragraph
