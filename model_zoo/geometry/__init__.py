"""Cameras as arrays: lenses, rays, and where an object that is seen in some views must be in another."""

from model_zoo.geometry.camera import Camera
from model_zoo.geometry.expectation import Expectation
from model_zoo.geometry.lens import Lens
from model_zoo.geometry.rig import Rig
from model_zoo.geometry.sighting import Sighting

__all__ = ["Camera", "Expectation", "Lens", "Rig", "Sighting"]
