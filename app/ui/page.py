"""The page: its tabs and its look."""

import html
from collections.abc import Callable
from typing import Any, NamedTuple

import gradio as gr

from app.ui.assets import STATIC, scripted_tab, static_address
from app.ui.tabs import models, prelabel, transfer
from app.workflows.runtime.workspace import Workspace


class Tab(NamedTuple):
    name: str
    """In the page's address, and in its elements' ids."""
    label: str
    build: Callable[[Workspace, gr.Tab], None] | None = None
    """None is a tab made of scripts, in the folder of its name under `static`. They draw and take input; `api` acts."""


DEMO_TABS = [
    Tab("annotate", "Annotate"),
    Tab("masks", "Masks"),
    Tab("imitation", "Imitation"),
    Tab("review", "Evaluate"),
]
TABS = [
    DEMO_TABS[0],
    Tab("takes", "Takes"),
    DEMO_TABS[1],
    Tab("classes", "Classes"),
    Tab("prelabel", "Pre-label", prelabel.build),
    Tab("import", "Import & export", transfer.build),
    *DEMO_TABS[2:],
    Tab("models", "Models", models.build),
]


def build(workspace: Workspace, tabs: list[Tab], root_path: str) -> gr.Blocks:
    with gr.Blocks(title="Crossview", fill_width=True, analytics_enabled=False) as page, gr.Tabs(elem_id="tabs"):
        for name, label, build_tab in tabs:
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
        spacing_size="sm",
        text_size=gr.themes.Size("10px", "11px", "12px", "13px", "13px", "16px", "16px"),
        font=[gr.themes.Font("system-ui"), gr.themes.Font("sans-serif")],
        font_mono=[gr.themes.Font("ui-monospace"), gr.themes.Font("monospace")],
    ).set(
        button_primary_background_fill="*primary_600",
        button_primary_text_color="white",
        body_text_color_subdued="#63636d",
        body_text_color_subdued_dark="*neutral_400",
        block_background_fill="transparent",
        block_background_fill_dark="transparent",
        block_border_width="0px",
        block_border_width_dark="0px",
        block_padding="4px 0",
        block_title_text_color="*body_text_color_subdued",
        block_label_text_color="*body_text_color_subdued",
        button_border_width="1px",
        button_border_width_dark="1px",
        button_large_padding="4px 10px",
        button_large_text_weight="400",
        button_secondary_background_fill="*background_fill_primary",
        button_secondary_background_fill_dark="*background_fill_primary",
        button_secondary_background_fill_hover="#8882",
        button_secondary_background_fill_hover_dark="#8882",
        button_secondary_border_color="*border_color_primary",
        button_secondary_border_color_dark="*border_color_primary",
        color_accent="*primary_600",
        form_gap_width="4px",
        input_background_fill="*background_fill_primary",
        input_background_fill_dark="*background_fill_primary",
        input_border_width="1px",
        input_border_width_dark="1px",
        input_padding="4px 6px",
        input_placeholder_color="*body_text_color_subdued",
        input_placeholder_color_dark="*body_text_color_subdued",
        layout_gap="10px",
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
