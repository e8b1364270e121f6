"""The CustomResourceDefinitions of Host and Network."""

from pathlib import Path

PATH = Path(__file__).with_name("crds.yaml")
