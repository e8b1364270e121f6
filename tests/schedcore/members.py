"""An estimator over plain objects, with no cluster."""

from schedcore.estimator.unschedulable import Estimator
from schedcore.model.objects import key_of


class _Objects:
    def __init__(self, objects):
        self._objects = objects

    def all(self, resource):
        return [each for each in self._objects if each["kind"] == resource.kind]

    def get(self, resource, key):
        return next((each for each in self.all(resource) if key_of(each) == key), None)

    def find(self, index, value):
        return [each for each in self.all(index.resource) if value in index.values(each)]

    def subscribe(self, resource, handler):
        for each in self.all(resource):
            handler(None, each)


def estimator_of(*objects):
    return Estimator(_Objects(objects), "east")
