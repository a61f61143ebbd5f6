"""The page: its tabs and its look."""

import html
from typing import Any

import gradio as gr

from app.ui.assets import STATIC, scripted_tab, static_address

TABS = {
    "annotate": "Annotate",
    "takes": "Takes",
    "masks": "Masks",
    "classes": "Classes",
    "prelabel": "Pre-label",
    "import": "Import & export",
    "imitation": "Imitation",
    "review": "Evaluate",
    "models": "Models",
}
"""Each label by the tab's name, which is in the page's address, and is its folder under `static`."""
DEMO_TABS = {name: TABS[name] for name in ("annotate", "masks", "imitation", "review")}


def build(tabs: dict[str, str], root_path: str) -> gr.Blocks:
    with gr.Blocks(title="Crossview", fill_width=True, analytics_enabled=False) as page, gr.Tabs(elem_id="tabs"):
        for name, label in tabs.items():
            with gr.Tab(label, elem_id=f"tab-{name}"):
                scripted_tab(name, root_path)
    return page


def look(root_path: str) -> dict[str, Any]:
    """Return the arguments of `launch` that style the page. The fonts are the system's, so nothing is fetched."""
    theme = gr.themes.Base(
        primary_hue="blue",
        neutral_hue="zinc",
        radius_size="sm",
        spacing_size="sm",
        text_size=gr.themes.Size("10px", "11px", "12px", "13px", "13px", "16px", "16px"),
        font=[gr.themes.Font("system-ui"), gr.themes.Font("sans-serif")],
        font_mono=[gr.themes.Font("ui-monospace"), gr.themes.Font("monospace")],
    ).set(body_text_color_subdued="#63636d", body_text_color_subdued_dark="*neutral_400", color_accent="*primary_600")
    return {
        "theme": theme,
        "css_paths": STATIC / "page.css",
        "head": f'<link rel="stylesheet" href="{html.escape(static_address("tabs.css", root_path))}">',
        "favicon_path": STATIC / "icon.svg",
        "footer_links": [],
    }
