"""Everything that is said of a finished replay: the verdict, the figures and the warnings."""

import contextlib
from dataclasses import dataclass, field

from focus_odometry.errors import FocusError
from focus_odometry.evaluation.field.comparison import Compared, lay_beside
from focus_odometry.evaluation.field.run_summary import RunSummary
from focus_odometry.evaluation.field.table import OURS, Column, field_column, table_rows
from focus_odometry.evaluation.field.verdict import AgainstReference, Judge, Verdict
from focus_odometry.evaluation.metrics.accuracy import Metrics, measure
from focus_odometry.evaluation.metrics.reference_checks import compare_with_reference
from focus_odometry.evaluation.metrics.reference_offsets import ReferenceOffsets
from focus_odometry.evaluation.report.summary import metric_rows
from focus_odometry.recordings.trajectories.other_odometry import OtherOdometry
from focus_odometry.recordings.trajectories.trajectory import Trajectory


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    table: list[list[str]] = field(default_factory=list)
    """Empty unless there is a distance or another odometry."""
    reference: AgainstReference | None = None
    compared: Compared | None = None

    @property
    def warnings(self) -> list[str]:
        return [warning for each in (self.reference, self.compared) if each for warning in each.warnings]


@dataclass(frozen=True)
class FieldTest:
    """What a replay is judged by. Any of it may be missing."""

    distance: float | None = None
    """By tape, in metres, from where the base began to where it ended. Zero for a closed loop."""
    other: OtherOdometry | None = None
    reference: Trajectory | None = None
    offsets: ReferenceOffsets | None = None

    def result(self, run: RunSummary, judge: Judge, all_poses: Trajectory | None) -> Result:
        """`all_poses` are needed only with a reference."""
        path, rise = run.path(), run.posture_rise()
        reference = self._against_reference(all_poses) if all_poses else None
        compared = lay_beside(self.other, path) if self.other else None
        columns = {OURS: field_column(path, run.last.pose_covariance[:3, :3], self.distance, rise)}
        if compared:
            columns[compared.topic] = field_column(compared.path, compared.covariance, self.distance, rise)
            if reference:
                columns[OURS] |= _metric_cells(reference.metrics)
                # A topic that hardly overlaps the reference gets empty cells.
                with contextlib.suppress(FocusError):
                    columns[compared.topic] |= _metric_cells(self._against_reference(compared.path).metrics)
        table = table_rows(columns) if compared or self.distance is not None else []
        return Result(judge.verdict(self.distance, reference), table, reference, compared)

    def _against_reference(self, path: Trajectory) -> AgainstReference:
        assert self.reference
        pairs, warnings = compare_with_reference(path, self.reference, self.offsets)
        return AgainstReference(pairs, measure(pairs), warnings)


def _metric_cells(metrics: Metrics) -> Column:
    """The errors only. The ratios after them describe motion on the spot."""
    return {f"{row.label}, by the reference": row.value for row in metric_rows(metrics)[:6]}
