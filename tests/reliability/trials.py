"""Work to be killed. Each trial's `check` looks at what a kill left, repeats the work, and names what it found."""

import builtins
import random
import shutil

import pytest

from app.errors import UserError
from app.workflows import exporting, importing, propagate
from app.workflows.exporting import backup
from app.workflows.runtime.workspace import Workspace
from app.workflows.takes import create_take
from tests import datasets, scenes
from tests.app.workflows.propagate.world import RED, ColourMatcher, ColourTracker, World, box
from tests.reliability.looking import contents, keeps, leftovers, reopened, rows, sql, to_format, visible, zipped


def nothing():
    pass


class Trial:
    variants = ("",)

    def __init__(self, given):
        self.given = given
        models = {"describer": scenes.Namer, "segmenter": scenes.NoSam, "tracker": ColourTracker}
        for role, model in (models | {"matcher": scenes.Squares}).items():
            scenes.stand_in(builtins, role, model())
        with Workspace(given / "project") as workspace:
            workspace.models.choose(matcher="zeroshot")
            self.fill(workspace)

    def fill(self, workspace):
        datasets.write_raw(self.given / "set", ["one", "two"])
        datasets.write_processed(self.given / "set2")
        datasets.imported(workspace, self.given / "set")
        importing.Importer(workspace).from_path(zipped(self.given / "set2"))

    def prepare(self, folder, variant):
        self.variant = variant
        shutil.copytree(self.given / "project", folder / "project")


class Edits(Trial):
    def fill(self, workspace):
        scenes.photo_take(workspace, self.given)
        chance, self.edits = random.Random(0), []
        for number in range(16):
            kind = chance.choice(["brush"] * 4 + ["erase", "undo", "name", "not_visible"]) if number > 2 else "brush"
            point = chance.randrange(20, 70), chance.randrange(20, 40)
            fields = {"points": [point], "size": 20, "text": f"name {number}", "only_here": True}
            self.edits.append((kind, {"token": f"edit {number}", "object_id": 1 if number else None, **fields}))

    def __init__(self, given):
        super().__init__(given)
        with Workspace(shutil.copytree(given / "project", given / "undisturbed")) as workspace:
            self.states = [self.state(workspace)]
            self.edit(workspace, self.edits, lambda: self.states.append(self.state(workspace)))
        assert len(set(self.states)) > len(self.edits) / 2

    def state(self, workspace):
        with workspace.project.read() as reader:
            names = [thing.name for thing in reader.objects(1) if thing.name.startswith("name")]
            return *names, *((place, found.rle) for place, found in reader.annotations(1, by_person=True))

    def edit(self, workspace, edits, saved):
        person = scenes.Person(workspace, 1)
        for kind, fields in edits:
            person.do(kind, wait=False, **fields)
            saved()

    def work(self, folder, saved):
        with Workspace(folder / "project") as workspace:
            self.edit(workspace, self.edits, saved)

    def check(self, folder, saves):
        with reopened(folder / "project") as workspace:
            found = self.state(workspace)
            assert found in self.states[saves : saves + 2]
            # As the page does, which cannot know whether its last edit arrived.
            self.edit(workspace, self.edits[saves:], nothing)
            assert self.state(workspace) == self.states[-1]
        return "the saved edits" if found == self.states[saves] else "one more edit"


class Propagation(Trial):
    SEEDS = (3, 12)

    def fill(self, workspace):
        scenes.stand_in(builtins, "matcher", ColourMatcher())
        walk = [[(RED, 5 + number, 10)] for number in range(16)]
        self.world = World(workspace, self.given, walk, walk)

    def propagate(self, workspace, seeds, saved):
        self.world.workspace = workspace
        for frame in seeds:
            self.world.say(frame, box(5 + frame))
            saved()
            propagate.start(workspace, 1, self.world.objects, None).wait()

    def work(self, folder, saved):
        with Workspace(folder / "project") as workspace:
            self.propagate(workspace, self.SEEDS, saved)

    def check(self, folder, saves):
        whole = {number: (5 + number, 10) for number in range(16)}
        with reopened(folder / "project") as self.world.workspace:
            assert all(not self.world.annotations()[frame].how.by_model for frame in self.SEEDS[:saves])
            found = [self.world.places(view) for view in (0, 1)]
            assert all(places.items() <= whole.items() for places in found)
            self.propagate(self.world.workspace, self.SEEDS[-1:], nothing)
            assert self.world.places(0) == self.world.places(1) == whole
        return "every frame" if found == [whole, whole] else "some frames"


class Import(Trial):
    """Into a project that does not exist yet, so that making one is killed too."""

    variants = ("archive", "folder", "upload")

    def fill(self, workspace):
        datasets.write_raw(self.given / "set/raw", ["one", "two"])
        datasets.write_coco(self.given / "set/coco", {f"{name}.png": [("cup", datasets.ring())] for name in "ab"})
        zipped(self.given / "set")
        # Each take then has a transaction of its own, as large ones do.
        importing._BATCH_LABELS = 0
        datasets.imported(workspace, self.given / "set")
        self.labels, self.views = datasets.labels(workspace), datasets.views(workspace)

    def prepare(self, folder, variant):
        self.variant = variant

    def add(self, workspace, saved):
        if self.variant == "upload":
            ego, _, exo = sorted(self.given.glob("set/raw/takes/one/*/*.mp4"))
            create_take(workspace, "upload", ego, [exo], copy=True)
            saved()
        datasets.imported(workspace, self.given / ("set" if self.variant == "folder" else "set.zip"))
        saved()

    def work(self, folder, saved):
        with Workspace(folder / "project") as workspace:
            self.add(workspace, saved)

    def check(self, folder, saves):
        with reopened(folder / "project") as workspace:
            takes = datasets.views(workspace)
            assert len(takes) >= saves and len(takes.pop("upload", "ab")) == 2
            assert self.views | takes == self.views
            assert datasets.labels(workspace) == {key: rle for key, rle in self.labels.items() if key[0] in takes}
            self.add(workspace, nothing)
            assert datasets.labels(workspace) == self.labels
        used = {path for (path,) in sql(folder / "project/project.sqlite", "SELECT path FROM views")}
        assert {f"media/{name}" for name in contents(folder / "project/media")} <= used and not leftovers(folder)
        return "no take" if not takes else "every take" if takes == self.views else "some takes"


class Export(Trial):
    """Each variant is a format, a name to write it under, and whether an earlier export is there."""

    variants = (
        ("png", "out", True),
        ("coco", "out", False),
        ("egoexo4d", "out", True),
        ("coco", "out.zip", True),
        ("challenge", "out.json", True),
    )

    def __init__(self, given):
        super().__init__(given)
        with Workspace(given / "project") as workspace:
            self.export_all(workspace, "old")
            for take in (1, 2, 3):
                datasets.put(workspace, datasets.BOWL, datasets.EGO, 0, datasets.ring(shift=take), take_id=take)
                datasets.put(workspace, datasets.BOWL, datasets.EGO, 30, "clear", take_id=take)
            self.export_all(workspace, "new")

    def export_all(self, workspace, version):
        for format, name, _ in self.variants:
            exporting.export(workspace, self.given / version / format / name / name, format)

    def prepare(self, folder, variant):
        super().prepare(folder, variant)
        format, name, replacing = variant
        if replacing:
            shutil.copytree(self.given / "old" / format / name, folder, dirs_exist_ok=True)

    def work(self, folder, saved):
        with Workspace(folder / "project") as workspace:
            exporting.export(workspace, folder / self.variant[1], self.variant[0])
            saved()

    def check(self, folder, saves):
        format, name, replacing = self.variant
        old, new = (visible(self.given / version / format / name / name) for version in ("old", "new"))
        found = visible(folder / name)
        marked = [found.pop(file) for file in list(found) if file.startswith("INCOMPLETE")]
        assert old != new and (found == new or not saves)
        with reopened(folder / "project") as workspace:
            if marked:
                with pytest.raises(UserError, match="stopped part way"):
                    datasets.imported(workspace, folder / name)
                # A tool that does not know the marker finds no list of a mix of both.
                assert not {"masks.json", "annotations.json"} & found.keys() or found in (old, new)
            else:
                assert found in (old if replacing else {}, new)
        self.work(folder, nothing)
        assert visible(folder / name) == new and not leftovers(folder)
        return "marked as incomplete" if marked else "the new export" if found == new else "what was there before"


class Migration(Trial):
    def __init__(self, given):
        super().__init__(given)
        to_format(given / "project/project.sqlite", "1")
        self.rows = rows(given / "project/project.sqlite")

    def work(self, folder, saved):
        with Workspace(folder / "project") as workspace:
            datasets.labels(workspace)

    def check(self, folder, saves):
        # A copy, so that the project itself is next opened as the kill left it.
        left = rows(shutil.copytree(folder / "project", folder / "copy") / "project.sqlite")
        shutil.rmtree(folder / "copy")
        reopened(folder / "project").close()
        now = rows(folder / "project/project.sqlite")
        assert left in (self.rows, now) and keeps(self.rows, now)
        assert rows(folder / "project/backups/format-1.sqlite") == self.rows and not leftovers(folder)
        return "the old format" if left == self.rows else "the new format"


class Backup(Trial):
    def work(self, folder, saved):
        if not (folder / "backup.zip").exists():
            backup.back_up(folder / "project", folder / "backup.zip")
        if not (folder / "restored").exists():
            backup.restore(folder / "backup.zip", folder / "restored")

    def check(self, folder, saves):
        found = next((name for name in ("restored", "backup.zip") if (folder / name).exists()), "neither")
        self.work(folder, nothing)
        with reopened(folder / "project") as original, reopened(folder / "restored") as restored:
            assert datasets.labels(restored) == datasets.labels(original)
        backup.back_up(folder / "restored", folder / "again.zip")
        assert not leftovers(folder)
        return found


TRIALS = {trial.__name__.lower(): trial for trial in (Edits, Propagation, Import, Export, Migration, Backup)}
