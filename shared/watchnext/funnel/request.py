"""What a caller may ask of a list."""

from typing import Annotated, Literal, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from watchnext.fields import Amount, Id, Label, Text

MethodName = Literal[
    "popular",
    "top_rated",
    "trending",
    "jaccard",
    "watched_next",
    "item_knn",
    "user_knn",
    "mf",
    "wals",
    "clusters",
    "content",
    "candidate_net",
    "concatnet",
]
METHOD_NAMES: tuple[MethodName, ...] = get_args(MethodName)
BLEND = "blend"  # where a method has to be named, and none was asked for
ListName = Literal["playlist", "home", "related", "trending", "continue"]


def _as_several(value: object) -> object:
    if isinstance(value, list | tuple):
        return value
    return () if value is None else (value,)


def _as_groups(value: object) -> object:
    """Also as a profile writes them."""
    return [f"{name}:{one}" for name, one in value.items()] if isinstance(value, dict) else _as_several(value)


_Ids = Annotated[tuple[Id, ...], Field(max_length=10_000)]
_Labels = Annotated[tuple[Label, ...], Field(max_length=256)]
Ids = Annotated[_Ids, BeforeValidator(_as_several, _Ids | Id | None)]
Choices = Annotated[_Labels, BeforeValidator(_as_several, _Labels | Label | None)]
Groups = Annotated[_Labels, BeforeValidator(_as_groups, _Labels | Label | dict[str, Label] | None)]


class ListRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    user_id: Id | None = Field(default=None, description="The viewer. What they have seen is left out.")
    video_id: Id | None = Field(default=None, description="The video that is playing.")
    history: Ids = Field(
        default=(), description="Videos watched, oldest first, for a viewer of whom nothing is stored."
    )
    count: int = Field(default=10, ge=1, le=100)
    exclude: Ids = Field(default=(), description="Videos to leave out.")
    cursor: Text | None = Field(
        default=None, description="An earlier `next`, sent with the first page's parameters."
    )
    category: Choices = Field(default=(), description="Only videos in any of these categories.")
    channel: Choices = Field(default=(), description="Only videos from any of these channels.")
    language: Choices = Field(default=(), description="Only videos in any of these languages.")
    max_duration_seconds: Amount | None = None
    audience: Choices = Field(default=(), description="What this viewer may see, such as a region or a plan.")
    rewatch_after_days: Amount | None = Field(
        default=None, description="Lets viewed videos return after this long."
    )
    query: Text | None = Field(default=None, description="The viewer's search words.")
    groups: Groups = Field(default=(), description="This request's context, such as `device:tv`.")
    method: MethodName | None = Field(default=None, description="One method alone, in place of the blend.")
    explain: bool = Field(default=False, description="Adds each source's score and the rules applied.")
