"""Who holds which document, and so how many are duplicates."""

from random import Random

from benchmarks.generate import Counts

Holdings = dict[str, list[int]]  # each custodian's documents, by number; equal numbers are copies


def deal(seed: int, count: int, custodians: int, copy_share: float) -> Holdings:
    """Share out `count` documents, of which `copy_share` repeat another, whoever holds that one."""
    random = Random(seed)
    uniques = count - int(count * copy_share)
    numbers = [*range(uniques), *random.choices(range(uniques), k=count - uniques)]
    random.shuffle(numbers)
    custodians = min(custodians, count)
    return {f"custodian-{index:03}": numbers[index::custodians] for index in range(custodians)}


def counts_of(holdings: Holdings, attachments: int = 0) -> Counts:
    families = sum(map(len, holdings.values()))
    return Counts(
        families=families,
        uniques=len(set().union(*holdings.values())),
        custodian_duplicates=families - sum(len(set(numbers)) for numbers in holdings.values()),
        items=families + attachments,
    )
