"""A seeded Faker, with the few kinds of choice that the generators make."""

from faker import Faker


class Dice:
    def __init__(self, seed):
        self.fake = Faker()
        self.fake.seed_instance(seed)

    def chance(self, percent):
        return self.fake.boolean(percent)

    def number(self, lowest, highest):
        return self.fake.random_int(lowest, highest)

    def one(self, choices):
        return self.fake.random.choice(list(choices))

    def some(self, choices, fewest=1, most=2):
        choices = list(choices)
        return self.fake.random.sample(choices, min(self.number(fewest, most), len(choices)))

    def times(self, fewest, most):
        return range(self.number(fewest, most))

    def words(self, count):
        return [self.fake.unique.word().lower() for _ in range(count)]

    def maybe(self, percent, **fields):
        """The fields, or none of them."""
        return fields if self.chance(percent) else {}
