import re


def test_the_demo(retrograd, tmp_path):
    result = retrograd("demo", "--out", "here")
    assert (result.returncode, result.stderr) == (0, "")
    assert re.search(r"ŷ +0.58965088 +−0.82069824 +−0.82069824", result.stdout)
    assert float(re.search(r"test accuracy: ([\d.]+)%", result.stdout)[1]) >= 93
    assert "σ′(u₁)" in (tmp_path / "here/network.svg").read_text("utf-8")
