"""Learning from a site, where the user gives values and never says which page they are on.

`locating` finds each example's record, `placing` the page that each of its values is on, and `descent` learns the
catalog one kind of page at a time. The `teacher` makes a whole wrapper of that.
"""

from pagelet.teaching.examples_file import TrainingSet, read_examples_file
from pagelet.teaching.learn_site import LearnResult, SiteLearner

__all__ = ["LearnResult", "SiteLearner", "TrainingSet", "read_examples_file"]
