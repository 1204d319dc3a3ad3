"""``python -m convexsdf.cli``, for when the ``convexsdf`` script is not on the path."""

from . import main

if __name__ == "__main__":
    main()
