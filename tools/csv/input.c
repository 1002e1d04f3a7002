#include "tools/csv/input.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "lib/util/text.h"
#include "tools/memory.h"

enum {
    CHUNK_BYTES = 128 << 10,
    MAX_GROWTH = 3 /* from any encoding to UTF-8 */
};

/* Fills up to a chunk, unless the source ends. */
static int read_chunk(struct csv_input *input, char *chunk, size_t *length, struct error *err)
{
    while (!input->is_drained && *length < CHUNK_BYTES) {
        ssize_t got = input->read(input->source, chunk + *length, CHUNK_BYTES - *length, err);
        if (got < 0)
            return -1;
        *length += (size_t)got;
        input->is_drained = got == 0;
    }
    return 0;
}

static int fail_as_binary(const struct csv_input *input, struct error *err)
{
    return FAIL(err, "'%s' is not text, or is damaged; save it as CSV in UTF-8", input->name);
}

static int decode(struct csv_input *input, struct error *err)
{
    char *rest = input->raw;
    size_t room = (size_t)MAX_GROWTH * CHUNK_BYTES;

    if (iconv(input->decoder, &rest, &input->raw_length, &input->window.end, &room) == (size_t)-1 &&
        (errno != EINVAL || input->is_drained))
        return fail_as_binary(input, err);
    memmove(input->raw, rest, input->raw_length);
    return 0;
}

/* Looks at whole lines only, as a chunk may end within a character. */
static bool is_utf8(const char *bytes, size_t length, bool is_whole)
{
    const char *last = is_whole ? bytes + length : memrchr(bytes, '\n', length);
    char *lines = must(strndup(bytes, last ? (size_t)(last - bytes) : 0));
    struct text valid = {0};

    text_add_utf8(&valid, lines);
    bool is_same = strcmp(lines, text_str(&valid)) == 0;
    text_free(&valid);
    free(lines);
    return is_same;
}

/* NULL for UTF-8. */
static const char *guess_encoding(const char *bytes, size_t length, bool is_whole)
{
    if (length < 2 || str_starts(bytes, "\xef\xbb\xbf"))
        return NULL;
    if (str_starts(bytes, "\xff\xfe") || (bytes[0] && !bytes[1]))
        return "UTF-16LE";
    if (str_starts(bytes, "\xfe\xff") || (!bytes[0] && bytes[1]))
        return "UTF-16BE";
    return is_utf8(bytes, length, is_whole) ? NULL : "WINDOWS-1252";
}

static int check_window(struct csv_input *input, struct error *err)
{
    struct csv_window *window = &input->window;

    window->is_last = input->is_drained;
    if (memchr(window->next, '\0', (size_t)(window->end - window->next)))
        return fail_as_binary(input, err);
    return 0;
}

int csv_input_start(struct csv_input *input, struct error *err)
{
    size_t length = 0;

    input->buffer = must_alloc(CSV_MAX_ROW_BYTES + MAX_GROWTH * CHUNK_BYTES + 1, 1);
    input->window.next = input->window.end = input->buffer;
    if (read_chunk(input, input->buffer, &length, err) < 0)
        return -1;
    const char *encoding = guess_encoding(input->buffer, length, input->is_drained);
    if (!encoding) {
        input->window.end += length;
        return check_window(input, err);
    }
    input->decoder = iconv_open("UTF-8", encoding);
    if ((intptr_t)input->decoder == -1)
        return FAIL(err, "cannot read '%s' as %s; save it as UTF-8", input->name, encoding);
    input->raw = memcpy(must_alloc(CHUNK_BYTES, 1), input->buffer, length);
    input->raw_length = length;
    return csv_input_more(input, err);
}

int csv_input_more(struct csv_input *input, struct error *err)
{
    struct csv_window *window = &input->window;
    size_t kept = (size_t)(window->end - window->next);
    size_t added = 0;

    window->next = memmove(input->buffer, window->next, kept);
    window->end = window->next + kept;
    if (input->raw) {
        if (read_chunk(input, input->raw, &input->raw_length, err) < 0 || decode(input, err) < 0)
            return -1;
    } else if (read_chunk(input, window->end, &added, err) < 0) {
        return -1;
    }
    window->end += added;
    return check_window(input, err);
}

void csv_input_free(struct csv_input *input)
{
    if (input->raw)
        iconv_close(input->decoder);
    free(input->raw);
    free(input->buffer);
}
