"""The page: its tabs and its look."""

import html
from collections.abc import Callable
from typing import Any

import gradio as gr

from app.ui.assets import STATIC, scripted_tab, static_address
from app.ui.tabs import models, prelabel, takes, transfer
from app.workflows.runtime.workspace import Workspace

Tabs = dict[str, Callable[[Workspace, gr.Tab], None] | None]
"""None is a tab made of scripts, in the folder of its name under `static`. They draw and take input; `api` acts."""

DEMO_TABS: Tabs = {"Correspond": None, "Imitation": None, "Review": None}
TABS: Tabs = DEMO_TABS | {
    "Takes": takes.build,
    "Classes": None,
    "Pre-label": prelabel.build,
    "Team": None,
    "Import & export": transfer.build,
    "Models": models.build,
}


def build(workspace: Workspace, tabs: Tabs, root_path: str) -> gr.Blocks:
    with gr.Blocks(title="Crossview", fill_width=True, analytics_enabled=False) as page, gr.Tabs(elem_id="tabs"):
        for label, build_tab in tabs.items():
            name = label.split()[0].lower()
            with gr.Tab(label, elem_id=f"tab-{name}") as tab:
                if build_tab:
                    build_tab(workspace, tab)
                else:
                    scripted_tab(name, root_path)
    return page


def look(root_path: str) -> dict[str, Any]:
    """Return the arguments of `launch` that style the page. The fonts are the system's, so nothing is fetched."""
    theme = gr.themes.Base(
        primary_hue="blue",
        neutral_hue="zinc",
        radius_size="sm",
        font=[gr.themes.Font("system-ui"), gr.themes.Font("sans-serif")],
        font_mono=[gr.themes.Font("ui-monospace"), gr.themes.Font("monospace")],
    ).set(
        button_primary_background_fill="*primary_600",
        button_primary_text_color="white",
        checkbox_border_color_dark="*neutral_400",
        checkbox_border_width="1px",
        checkbox_border_width_dark="1px",
    )
    return {
        "theme": theme,
        "css_paths": STATIC / "page.css",
        "head": f'<link rel="stylesheet" href="{html.escape(static_address("tabs.css", root_path))}">',
        "favicon_path": STATIC / "icon.svg",
        "footer_links": [],
    }
