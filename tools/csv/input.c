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

/* Fills `raw` up to a chunk, unless the source ends. */
static int read_chunk(struct csv_input *input, struct error *err)
{
    while (!input->is_drained && input->raw_length < CHUNK_BYTES) {
        ssize_t got = input->read(input->source, input->raw + input->raw_length,
                                  CHUNK_BYTES - input->raw_length, err);
        if (got < 0)
            return -1;
        input->raw_length += (size_t)got;
        input->is_drained = got == 0;
    }
    return 0;
}

/* NULL where the C library lacks it, as in a small container. */
static iconv_t open_decoder(const char *encoding)
{
    iconv_t decoder = iconv_open("UTF-8", encoding);

    return (intptr_t)decoder == -1 ? NULL : decoder;
}

/* Adds to the window, and moves `from` behind what it has decoded. */
static bool convert(struct csv_input *input, iconv_t decoder, char **from, const char *end)
{
    size_t length = (size_t)(end - *from), room = MAX_GROWTH * length;

    errno = EILSEQ;
    return decoder && iconv(decoder, from, &length, &input->window.end, &room) != (size_t)-1;
}

static char *skip_ascii(char *next, const char *end)
{
    for (uint64_t eight; end - next >= 8; next += 8) {
        memcpy(&eight, next, sizeof eight);
        if (eight & 0x8080808080808080)
            break;
    }
    while (next < end && (unsigned char)*next < 0x80)
        next++;
    return next;
}

/* Copies ASCII, which is nearly all of a table, and decodes what lies between. */
static bool convert_bytes(struct csv_input *input, char **from, const char *end)
{
    while (*from < end) {
        char *start = skip_ascii(*from, end), *stop = start;
        char *copied = mempcpy(input->window.end, *from, (size_t)(start - *from));

        while (stop < end && (unsigned char)*stop >= 0x80)
            stop++;
        input->window.end = copied;
        *from = start;
        /* The chunk may end within a character. */
        if (start == end || (stop == end && !input->is_drained && start > input->raw))
            break;
        if (convert(input, input->decoder, from, stop))
            continue;
        input->window.end = copied;
        *from = start;
        if (!convert(input, input->legacy_decoder, from, stop))
            return false;
    }
    return true;
}

int csv_input_start(struct csv_input *input, struct error *err)
{
    const char *encoding = "UTF-8";
    const char *bytes = input->raw = must_alloc(CHUNK_BYTES, 1);

    input->buffer = must_alloc(CSV_MAX_ROW_BYTES + MAX_GROWTH * CHUNK_BYTES + 1, 1);
    input->window.next = input->window.end = input->buffer;
    if (read_chunk(input, err) < 0)
        return -1;
    if (input->raw_length >= 2 && (str_starts(bytes, "\xff\xfe") || (bytes[0] && !bytes[1])))
        encoding = "UTF-16LE";
    else if (str_starts(bytes, "\xfe\xff") || (!bytes[0] && bytes[1]))
        encoding = "UTF-16BE";
    input->is_utf16 = str_starts(encoding, "UTF-16");
    input->decoder = open_decoder(encoding);
    input->legacy_decoder = open_decoder("WINDOWS-1252");
    return csv_input_more(input, err);
}

int csv_input_more(struct csv_input *input, struct error *err)
{
    struct csv_window *window = &input->window;
    size_t kept = (size_t)(window->end - window->next);
    char *rest = input->raw;

    window->next = memmove(input->buffer, window->next, kept);
    window->end = window->next + kept;
    if (read_chunk(input, err) < 0)
        return -1;
    const char *end = input->raw + input->raw_length;
    bool is_text = input->is_utf16 ? convert(input, input->decoder, &rest, end) ||
                                         (errno == EINVAL && !input->is_drained)
                                   : convert_bytes(input, &rest, end);
    if (!is_text || memchr(window->next, '\0', (size_t)(window->end - window->next)))
        return FAIL(err, "'%s' is not text, or is damaged; save it as CSV in UTF-8", input->name);
    input->raw_length = (size_t)(end - rest);
    memmove(input->raw, rest, input->raw_length);
    window->is_last = input->is_drained;
    return 0;
}

void csv_input_free(struct csv_input *input)
{
    if (input->decoder)
        iconv_close(input->decoder);
    if (input->legacy_decoder)
        iconv_close(input->legacy_decoder);
    free(input->raw);
    free(input->buffer);
}
