"""Array annotations, as in `Float[Array, "B T H"]`, and the legend of their axes.

B  examples in a batch       T  tokens of the chosen facts    F  facts
Q  tokens of the question    H  hidden units                  D  input width
V  vocabulary                P  hops (passes over the facts)  N  any count
"""

import sys
from typing import TYPE_CHECKING

# The tests check shapes at run time with jaxtyping, and import it first. Nothing else needs it.
if TYPE_CHECKING or not sys.modules.get("jaxtyping"):
    from typing import Annotated as Bool
    from typing import Annotated as Float
    from typing import Annotated as Int
else:
    from jaxtyping import Bool, Float
    from jaxtyping import Integer as Int

__all__ = ["Bool", "Float", "Int"]
