"""What a caller may ask of a list."""

from typing import Annotated, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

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

Ids = Annotated[tuple[Id, ...], Field(max_length=10_000)]
Choices = Annotated[tuple[Label, ...], Field(max_length=256)]


class ListRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    user_id: Id | None = Field(None, description="The viewer. What they have seen is left out.")
    video_id: Id | None = Field(None, description="The video that is playing.")
    history: Ids = Field(
        (), description="Videos watched, oldest first, for a viewer of whom nothing is stored."
    )
    count: int = Field(10, ge=1, le=100)
    exclude: Ids = Field((), description="Videos to leave out.")
    cursor: Text | None = Field(None, description="An earlier `next`, sent with the first page's parameters.")
    category: Choices = Field((), description="Only videos in any of these categories.")
    channel: Choices = Field((), description="Only videos from any of these channels.")
    language: Choices = Field((), description="Only videos in any of these languages.")
    max_duration_seconds: Amount | None = None
    audience: Choices = Field((), description="What this viewer may see, such as a region or a plan.")
    rewatch_after_days: Amount | None = Field(None, description="Lets viewed videos return after this long.")
    query: Text | None = Field(None, description="The viewer's search words.")
    groups: Choices = Field((), description="This request's context, such as `device:tv`.")
    method: MethodName | None = Field(None, description="One method alone, in place of the blend.")
    explain: bool = Field(False, description="Adds each source's score and the rules applied.")
