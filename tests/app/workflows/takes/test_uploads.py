import pytest

from app.errors import UserError
from app.workflows.takes.uploads import known_by_name
from model_zoo import ModelError


@pytest.mark.parametrize("refusal", [UserError, ModelError])
def test_a_refusal_does_not_say_where_an_upload_waits(tmp_path, refusal):
    upload = tmp_path / "clip.mp4"
    with pytest.raises(refusal, match=r"^Cannot use clip\.mp4\.$"), known_by_name([upload]):
        raise refusal(f"Cannot use {upload}.")
