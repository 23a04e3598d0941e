"""Fills the storage that the first argument names with finished studies."""

import sys

import optuna
from optuna.distributions import IntUniformDistribution

# For each study: its direction, and the depth and the result of each trial.
STUDIES: dict[str, tuple[str, list[tuple[int, float]]]] = {
    "churn-forest": ("maximize", [(3, 0.71), (9, 0.86), (5, 0.79), (14, 0.83)]),
    "churn-boosting": ("maximize", [(2, 0.74), (4, 0.81), (7, 0.91)]),
    "price-forest": ("minimize", [(6, 14.5), (11, 12.25), (8, 13.75), (12, 11.5)]),
    "price-boosting": ("minimize", [(13, 9.75), (3, 15.5), (10, 10.25)]),
    "demand-forest": ("minimize", [(4, 3.5), (15, 2.25), (6, 2.75)]),
}


def main(storage: str) -> None:
    for name, (direction, trials) in STUDIES.items():
        study = optuna.create_study(
            storage=storage, study_name=name, direction=direction
        )
        for depth, value in trials:
            trial = optuna.trial.create_trial(
                params={"depth": depth},
                distributions={"depth": IntUniformDistribution(1, 16)},
                value=value,
            )
            study.add_trial(trial)


if __name__ == "__main__":
    main(sys.argv[1])
