"""The pages in a real browser: a phone and a desktop, in dark mode."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from downslope.report import write_report

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
FLAGS = [
    *["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"],
    *["--disable-component-update", "--disable-sync", "--blink-settings=preferredColorScheme=0"],
    *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
]

# Each page goes in a frame, since a window cannot be made as narrow as a phone.
MEASURE = """<pre id="result"></pre><script>
onload = () => result.textContent = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
  const page = frame.contentDocument, texts = [...page.querySelectorAll("svg text")];
  const brightness = colour => Number(colour.match(/\\d+/)[0]);
  const fill = text => getComputedStyle(text).fill.replace(/currentcolor/i, getComputedStyle(text).color);
  const isCut = text => {
    const inner = text.getBoundingClientRect(), outer = text.ownerSVGElement.getBoundingClientRect();
    return inner.left < outer.left - 1 || inner.right > outer.right + 1
        || inner.top < outer.top - 1 || inner.bottom > outer.bottom + 1;
  };
  return {
    name: frame.title,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    texts: texts.length,
    cut: texts.filter(isCut).map(text => text.textContent),
    narrowest: Math.min(...[...page.querySelectorAll("svg")].map(svg => svg.getBoundingClientRect().width)),
    background: brightness(getComputedStyle(page.body).backgroundColor),
    ink: Math.min(...texts.map(text => brightness(fill(text)))),
  };
}));
</script>"""


@pytest.mark.skipif(BROWSER is None, reason="no Chromium or Chrome on PATH")
def test_every_page_is_readable_wide_and_narrow_in_the_dark(records, tmp_path):
    frames = []
    for name, record in records.items():
        write_report(record, tmp_path / "page.html")
        source = html.escape((tmp_path / "page.html").read_text(encoding="utf-8"))
        frames += [f'<iframe title="{name} {w}" width="{w}" srcdoc="{source}"></iframe>' for w in (360, 1200)]
    (host := tmp_path / "host.html").write_text(
        f'<meta charset="utf-8"><meta name="color-scheme" content="dark">{MEASURE}{"".join(frames)}', "utf-8"
    )
    command = [BROWSER, *FLAGS, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", host.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120).stdout
    pages = json.loads(html.unescape(re.search(r'<pre id="result">(.*?)</pre>', dom)[1]))

    assert len(pages) == 2 * len(records)
    for page in pages:
        assert (page["overflow"], page["cut"]) == (0, []), page
        assert page["texts"] > 5, page
        assert page["narrowest"] > 290, page
        assert page["background"] < 50 < 200 < page["ink"], page
