"""The checks, by part of the course.

None stores an answer. Each draws an instance, and tests a definition, an optimality condition, or
agreement with what convexsdf derives by another route.
"""

from ..tasks import Task
from . import duality, functions, inference, options, pricing

TASKS = {
    name: value
    for part in (functions, duality, inference, pricing, options)
    for name, value in vars(part).items()
    if isinstance(value, Task)
}

#: The tasks of each exercise, in the order of the course.
EXERCISES = {
    exercise: [task for task in TASKS.values() if task.exercise == exercise]
    for exercise in sorted({task.exercise for task in TASKS.values()})
}
