from .anova import mixed_anova as mixed_anova
from .anova import repeated_anova as repeated_anova
from .anova import superiority as superiority
from .scales import bradley_terry as bradley_terry
from .tukey import tukey_hsd as tukey_hsd
