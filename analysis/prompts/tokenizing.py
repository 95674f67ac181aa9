"""Text to ids and back. A prompt is tokenised once; after that only ids are handled."""

from typing import Any

from topolens.analysis.loading import LoadedModel
from topolens.analysis.prompts.sequence import Token
from topolens.errors import InputError
from topolens.i18n import _

MAX_CHARACTERS = 1_000_000
_BROKEN = "\ufffd"  # what a decoder gives for part of a character


def encode_prompt(model: LoadedModel, prompt: str, chat: bool = False) -> list[int]:
    """The ids that the model reads. With `chat`, the prompt is a user's turn in the model's template."""
    tokenizer = model.tokenizer
    if not prompt.strip():
        raise InputError(_("The prompt is empty. Type the text that the model should continue."))
    if chat:
        if not tokenizer.chat_template:
            raise InputError(_("This model has no chat template. Give the prompt as plain text."))
        turn = [{"role": "user", "content": prompt}]
        prompt = tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True)
    ids = _encode(tokenizer, prompt)
    # Only what the tokenizer puts before a text is added: an end marker would close the prompt.
    plain, wrapped = _encode(tokenizer, "a"), tokenizer.encode("a")
    opening = wrapped[: wrapped.index(plain[0])]
    if not chat and ids[: len(opening)] != opening:
        ids = opening + ids
    check_length(model, len(ids))
    return ids


def encode_continuation(model: LoadedModel, before: list[int], text: str) -> list[int]:
    """Ids to append to `before`, so that the model reads exactly `text` after it."""
    tokenizer = model.tokenizer
    ids = _encode(tokenizer, text)
    if _decode(tokenizer, before + ids) == _decode(tokenizer, before) + text:
        return ids
    # SentencePiece puts a space before any text; after a line break it does not.
    anchor, anchored = _encode(tokenizer, "\n"), _encode(tokenizer, "\n" + text)
    return anchored[len(anchor) :] if anchored[: len(anchor)] == anchor else ids


def context_limit(model: LoadedModel) -> int | None:
    return getattr(model.network.config.get_text_config(), "max_position_embeddings", None)


def check_length(model: LoadedModel, count: int) -> None:
    limit = context_limit(model)
    if limit and count > limit:
        message = _("The text has {count} tokens, but this model reads at most {limit}. Shorten it.")
        raise InputError(message.format(count=count, limit=limit))


def describe(model: LoadedModel, ids: list[int], before: list[int] | None = None) -> list[Token]:
    """Label ids with the text that each adds after `before`."""
    tokenizer = model.tokenizer
    markers = {id for id, token in tokenizer.added_tokens_decoder.items() if token.special}
    markers.update(tokenizer.all_special_ids)
    tokens: list[Token] = []
    context = before or []
    pending: list[int] = []
    for at, id in enumerate(ids):
        if id in markers:
            tokens.append(Token(id, tokenizer.convert_ids_to_tokens(id), marker=True))
            context = [id] if at or before else []  # the text starts after an opening marker
            continue
        pending.append(id)
        text = _decode(tokenizer, context + pending)[len(_decode(tokenizer, context)) :]
        if text.endswith(_BROKEN) and at + 1 < len(ids) and ids[at + 1] not in markers:
            continue
        text = text.replace("\0", "␀")  # no database stores it
        tokens += [Token(id, text, False, part, len(pending)) for part, id in enumerate(pending, 1)]
        context, pending = pending, []
    return tokens


def prompt_notices(prompt: str, chat: bool) -> list[str]:
    if chat or not prompt.endswith(" "):
        return []
    return [_("The prompt ends in a space. Models expect a space to start a word, so results may be odd.")]


def _encode(tokenizer: Any, text: str) -> list[int]:
    if len(text) > MAX_CHARACTERS:
        message = _("The text has {count} characters; the limit is {limit}.")
        raise InputError(message.format(count=len(text), limit=MAX_CHARACTERS))
    try:
        text.encode()
    except UnicodeEncodeError as error:
        message = _("Character {number} of the text is only half of a character. Type it again.")
        raise InputError(message.format(number=error.start + 1)) from error
    return tokenizer.encode(text, add_special_tokens=False, verbose=False)


def _decode(tokenizer: Any, ids: list[int]) -> str:
    return tokenizer.decode(ids, skip_special_tokens=False, clean_up_tokenization_spaces=False)
