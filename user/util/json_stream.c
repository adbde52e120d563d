// SPDX-License-Identifier: MIT
#include "util/json_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <json-c/json.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "util/file_uses.h"
#include "util/memory.h"
#include "util/text.h"

/* RHEL 9's json-c 0.14 cannot be strict about an object that another follows. */
#ifdef JSON_TOKENER_ALLOW_TRAILING_CHARS
#define STRICT_FLAGS (JSON_TOKENER_STRICT | JSON_TOKENER_ALLOW_TRAILING_CHARS)
#else
#define STRICT_FLAGS 0
#endif

#define UTF8_MARK "\xef\xbb\xbf"
#define BUFFER_SIZE 65536
#define MIN_HOLE_SIZE 4 /* UTF-32 has three zeros in a row */
#define QUOTED_SIZE 40	/* how much of a bad line is quoted; also the longest look-ahead */

struct json_stream {
	const char *name, *skipped_prefix, *opening;
	size_t max_object_mib;
	const struct json_text *kept;
	gzFile file;
	struct json_tokener *tokener;
	struct json_object *object;
	size_t line, object_line, hole_count;
	bool is_drained, is_cut, is_device, has_had_object, is_at_line_start;
	size_t next, end; /* the unread part of the buffer, which a NUL follows */
	char buffer[BUFFER_SIZE + 1];
};

int json_stream_open(struct json_stream **stream, const char *path, size_t max_object_mib,
		     const char *skipped_prefix, struct error *error)
{
	bool is_stdin = strcmp(path, "-") == 0;
	int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct json_stream *made;
	struct stat status;

	*stream = NULL;
	if (fd < 0)
		return error_set(error, -errno, "cannot-read", "cannot read %s: %s", path,
				 strerror(errno));
	file_use_descriptor(FILE_INPUT, fd);
	made = g_new0(struct json_stream, 1);
	made->tokener = json_tokener_new();
	made->file = gzdopen(fd, "r");
	memory_require(made->tokener && made->file);
	made->name = is_stdin ? "standard input" : path;
	made->skipped_prefix = skipped_prefix;
	made->max_object_mib = max_object_mib;
	made->is_device =
		!fstat(fd, &status) && !S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode);
	made->line = 1;
	*stream = made;
	return 0;
}

void json_stream_close(struct json_stream *stream)
{
	if (!stream)
		return;
	json_object_put(stream->object);
	json_tokener_free(stream->tokener);
	gzclose(stream->file);
	g_free(stream);
}

/* Reads until at least QUOTED_SIZE bytes are buffered, or the file ends. */
static int fill(struct json_stream *stream, struct error *error)
{
	size_t left = stream->end - stream->next;
	int count, status;

	if (left >= QUOTED_SIZE || stream->is_drained)
		return 0;
	memmove(stream->buffer, stream->buffer + stream->next, left);
	count = gzread(stream->file, stream->buffer + left, (unsigned int)(BUFFER_SIZE - left));
	gzerror(stream->file, &status);
	if (status == Z_ERRNO)
		return error_set(error, -EIO, "cannot-read", "cannot read %s: %s", stream->name,
				 strerror(errno));
	if (count < 0)
		return error_set(error, -EINVAL, "damaged-gzip", "%s:%zu: the gzip data is damaged",
				 stream->name, stream->line);
	stream->next = 0;
	stream->end = left + (size_t)count;
	stream->buffer[stream->end] = '\0';
	stream->is_drained = stream->end < BUFFER_SIZE;
	stream->is_cut |= status == Z_BUF_ERROR;
	return 0;
}

static void advance(struct json_stream *stream, size_t count)
{
	for (; count; count--) {
		stream->is_at_line_start = stream->buffer[stream->next++] == '\n';
		stream->line += stream->is_at_line_start;
	}
}

/* Skips white space, byte-order marks and lines that begin with `skipped_prefix`. */
static int skip_filler(struct json_stream *stream, struct error *error)
{
	bool is_skipping_line = false;

	for (;;) {
		int result = fill(stream, error);
		const char *text = stream->buffer + stream->next;

		if (result || stream->next == stream->end)
			return result;
		is_skipping_line =
			*text && *text != '\n' &&
			(is_skipping_line || g_str_has_prefix(text, stream->skipped_prefix));
		/* From GLib 2.76, g_str_has_prefix() of a literal reads all of the text. */
		if (!strncmp(text, UTF8_MARK, strlen(UTF8_MARK)))
			advance(stream, strlen(UTF8_MARK));
		else if (is_skipping_line || strspn(text, " \t\r\n"))
			advance(stream, 1);
		else
			return 0;
	}
}

static int refuse_binary(const struct json_stream *stream, struct error *error)
{
	return error_set(error, -EINVAL, "not-utf8",
			 "%s:%zu: this is UTF-16 or binary, and not UTF-8 text", stream->name,
			 stream->line);
}

static int refuse_long_line(const struct json_stream *stream, size_t line, struct error *error)
{
	return error_set(error, -EFBIG, "file-too-large",
			 "%s:%zu: the line is over the limit of %zu MiB", stream->name, line,
			 stream->max_object_mib);
}

/* After a hole there can be the rest of a line whose start was lost in the truncation. */
static int skip_to_opening(struct json_stream *stream, struct error *error)
{
	size_t limit = stream->max_object_mib << 20;

	while (stream->next < stream->end) {
		int result;

		if (g_str_has_prefix(stream->buffer + stream->next, stream->opening)) {
			stream->hole_count++;
			return 0;
		}
		if (!limit--)
			return refuse_binary(stream, error);
		advance(stream, 1);
		result = fill(stream, error);
		if (result) {
			stream->is_cut = true;
			return result;
		}
	}
	stream->is_cut = true;
	return stream->has_had_object ? 0 : refuse_binary(stream, error);
}

/*
 * After a power failure, a file's last blocks can read as zeros. A file that was truncated under a
 * writer without O_APPEND has zeros up to the writer's offset, which can be gigabytes.
 */
static int take_zeros(struct json_stream *stream, struct error *error)
{
	const size_t limit =
		stream->opening && !stream->is_device ? SIZE_MAX : stream->max_object_mib << 20;
	size_t count = 0;
	int result = 0;

	while (!result && count < limit && stream->next < stream->end &&
	       !stream->buffer[stream->next]) {
		for (; stream->next < stream->end && !stream->buffer[stream->next]; stream->next++)
			count++;
		result = fill(stream, error);
	}
	if (result || stream->next == stream->end) {
		stream->is_cut = true;
		return result;
	}
	if (!stream->opening || count < MIN_HOLE_SIZE || count >= limit)
		return refuse_binary(stream, error);
	return skip_to_opening(stream, error);
}

static int refuse_line(const struct json_stream *stream, struct error *error)
{
	const char *text = stream->buffer + stream->next;
	char start[QUOTED_SIZE], quoted[2 * QUOTED_SIZE];

	if (g_str_has_prefix(text, "\xff\xfe") || g_str_has_prefix(text, "\xfe\xff"))
		return error_set(error, -EINVAL, "not-utf8",
				 "%s is UTF-16: convert it with 'iconv -f UTF-16 -t UTF-8'",
				 stream->name);
	if (*text == '[')
		return error_set(
			error, -EINVAL, "bad-json",
			"%s:%zu: expected a JSON object, not a list: unwrap it with jq -c '.[]'",
			stream->name, stream->line);
	text_copy(start, sizeof(start), text);
	start[strcspn(start, "\r\n")] = '\0';
	text_escape(quoted, sizeof(quoted), start, ESCAPE_NON_ASCII);
	return error_set(error, -EINVAL, "bad-json", "%s:%zu: not a JSON object: '%s'",
			 stream->name, stream->line, quoted);
}

/* A truncated last line counts as truncated even if an editor has added a newline to it. */
static int refuse_object(struct json_stream *stream, enum json_tokener_error fault,
			 struct error *error)
{
	size_t line = stream->line;
	int result = skip_filler(stream, error);

	if (result || (stream->next == stream->end && stream->line > line)) {
		stream->is_cut = true;
		return result;
	}
	error_set(error, -EINVAL, "bad-json", "%s:%zu: broken JSON: %s", stream->name,
		  stream->object_line, json_tokener_error_desc(fault));
	if (line != stream->object_line)
		text_append(error->text, sizeof(error->text), " on line %zu", line);
	return -EINVAL;
}

/*
 * How many bytes the parser may take: it must stop before the next `opening`, and before what may
 * be the start of one at the end of the buffer.
 */
static size_t measure_text(const struct json_stream *stream)
{
	const char *text = stream->buffer + stream->next, *opening;
	const size_t length = strlen(text);

	if (!length || !stream->opening)
		return length;
	opening = strstr(text + 1, stream->opening);
	if (opening)
		return (size_t)(opening - text);
	if (stream->is_drained || stream->next + length < stream->end)
		return length;
	return length - strlen(stream->opening);
}

/* logrotate's copy can end inside a line, and cat then puts the next part's first line there. */
static bool is_interrupted(const struct json_stream *stream)
{
	return stream->opening && !stream->is_at_line_start &&
	       g_str_has_prefix(stream->buffer + stream->next, stream->opening);
}

static bool is_ascii(char byte)
{
	return (unsigned char)byte < 0x80;
}

/*
 * Gives the parser up to `length` bytes, and returns how many it took. In strict mode, json-c 0.18
 * treats every non-ASCII byte as a control character, so those bytes are fed to it in lenient mode.
 */
static size_t feed_parser(struct json_stream *stream, const char *text, size_t length)
{
	size_t taken = 0;

	do {
		const bool is_strict = is_ascii(text[taken]);
		size_t end = taken + 1;

		/* Stop at the end of the line, which is usually the end of the object. */
		while (end < length && is_ascii(text[end]) == is_strict && text[end - 1] != '\n')
			end++;
		json_tokener_set_flags(stream->tokener, is_strict ? STRICT_FLAGS : 0);
		stream->object =
			json_tokener_parse_ex(stream->tokener, text + taken, (int)(end - taken));
		taken += json_tokener_get_parse_end(stream->tokener);
	} while (taken < length &&
		 json_tokener_get_error(stream->tokener) == json_tokener_continue);
	return taken;
}

/* `stream->object` stays NULL if the file is truncated here, or a hole was skipped. */
static int parse_object(struct json_stream *stream, struct error *error)
{
	size_t size = 0;

	json_tokener_reset(stream->tokener);
	for (;;) {
		const char *text = stream->buffer + stream->next;
		size_t length = measure_text(stream);
		enum json_tokener_error fault;
		int result;

		if (!length)
			return take_zeros(stream, error);
		if (size && is_interrupted(stream)) {
			stream->hole_count++;
			return 0;
		}
		length = feed_parser(stream, text, length);
		fault = json_tokener_get_error(stream->tokener);
		advance(stream, length);
		size += length;
		if (size > stream->max_object_mib << 20)
			return refuse_long_line(stream, stream->object_line, error);
		if (stream->object)
			return 0;
		if (fault != json_tokener_continue)
			return refuse_object(stream, fault, error);
		result = fill(stream, error);
		if (result)
			return result;
	}
}

int json_stream_peek(struct json_stream *stream, const char **text, struct error *error)
{
	int result = fill(stream, error);

	*text = stream->buffer + stream->next;
	return result;
}

void json_stream_keep_text(struct json_stream *stream, const struct json_text *text)
{
	stream->kept = text;
}

void json_stream_resume_at(struct json_stream *stream, const char *opening)
{
	stream->opening = opening;
}

static bool is_at_first_key(const struct json_stream *stream)
{
	const char *text = stream->buffer + stream->next, *key = stream->kept->first_key;

	return *text == '{' && !strncmp(text + 1 + strspn(text + 1, " \t\r\n"), key, strlen(key));
}

static int keep_line(struct json_stream *stream, struct error *error)
{
	g_autoptr(GString) line = g_string_new(NULL);

	while (!strchr("\r\n", stream->buffer[stream->next]) && !is_at_first_key(stream)) {
		int result;

		if (line->len > stream->max_object_mib << 20)
			return refuse_long_line(stream, stream->line, error);
		g_string_append_c(line, stream->buffer[stream->next]);
		advance(stream, 1);
		result = fill(stream, error);
		if (result)
			return result;
	}
	return stream->kept->take(stream->kept->context, line->str, stream->line, error);
}

static int skip_to_object(struct json_stream *stream, struct error *error)
{
	for (;;) {
		int result = skip_filler(stream, error);
		const char *text = stream->buffer + stream->next;

		if (result)
			return result;
		/* A ticket's markup, such as {code}, is not an object. */
		if (!stream->kept || !*text || (*text == '{' && !g_ascii_isalpha(text[1])))
			return 0;
		result = keep_line(stream, error);
		if (result)
			return result;
	}
}

static int read_object(struct json_stream *stream, struct error *error)
{
	int result = skip_to_object(stream, error);
	char first = stream->buffer[stream->next];

	json_object_put(stream->object);
	stream->object = NULL;
	stream->object_line = stream->line;
	if (result || stream->next == stream->end)
		return result;
	return first && first != '{' ? refuse_line(stream, error) : parse_object(stream, error);
}

int json_stream_next(struct json_stream *stream, struct json_object **object, struct error *error)
{
	size_t holes;
	int result;

	do {
		holes = stream->hole_count;
		result = read_object(stream, error);
	} while (!result && stream->hole_count > holes);
	*object = result ? NULL : stream->object;
	stream->has_had_object |= *object != NULL;
	return result;
}

size_t json_stream_holes(const struct json_stream *stream)
{
	return stream->hole_count;
}

const char *json_stream_name(const struct json_stream *stream)
{
	return stream->name;
}

size_t json_stream_line(const struct json_stream *stream)
{
	return stream->object_line;
}

bool json_stream_is_cut(const struct json_stream *stream)
{
	return stream->is_cut;
}
