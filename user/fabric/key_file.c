// SPDX-License-Identifier: MIT
#include "fabric/key_file.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "sys/target_json.h"

#define BASE64 "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
#define SEPARATORS " \t,;\"'"
#define MAX_KEYS 16384

/* PREFIX, two digits for the hash, ':', the key and its CRC-32 in base64, ':'. */
const char *key_decode(const char *text, enum key_kind kind, struct key_bytes *key)
{
	const bool is_tls = kind == KEY_TLS;
	const char *prefix = is_tls ? TLS_PREFIX : DHCHAP_PREFIX, *digits, *end;
	g_autofree uint8_t *bytes = NULL;
	uint32_t checksum;
	gsize size;

	if (!g_str_has_prefix(text, prefix))
		return is_tls ? "does not begin with " TLS_PREFIX
				", as those of 'nvme gen-tls-key' do"
			      : "does not begin with " DHCHAP_PREFIX
				", as those of 'nvme gen-dhchap-key' do";
	digits = text + strlen(prefix);
	if (digits[0] != '0' || digits[1] < '0' || digits[1] > (is_tls ? '2' : '3') ||
	    digits[2] != ':')
		return "names an unknown hash";
	end = digits + 3 + strspn(digits + 3, BASE64);
	if (strlen(text) >= KEY_TEXT_SIZE || strcmp(end, ":") != 0)
		return "is cut short or damaged: it must be base64, and end with ':'";
	bytes = g_base64_decode(digits + 3, &size);
	size -= MIN(size, sizeof(checksum));
	if (size != 32 && size != 48 && (is_tls || size != 64))
		return "has the wrong length";
	memcpy(&checksum, bytes + size, sizeof(checksum));
	if (le32toh(checksum) != crc32(0, bytes, (unsigned int)size))
		return "is damaged: its checksum is wrong";
	*key = (struct key_bytes){ (unsigned int)(digits[1] - '0'), size, { 0 } };
	memcpy(key->bytes, bytes, size);
	return NULL;
}

/* Returns NULL, or what is wrong with the line. */
static const char *take_line(char *line, enum key_kind kind, struct key_file *file, bool *is_key)
{
	const char *words[3] = { 0 }, *host, *key, *why;
	size_t count = 0;

	*is_key = false;
	for (const char *word; count < 3 && (word = strsep(&line, SEPARATORS)) && word[0] != '#';)
		if (word[0] && strcmp(word, "=") != 0)
			words[count++] = word;
	if (!count)
		return NULL;
	host = count == 1 ? "" : words[0];
	key = words[count - 1];
	if (count == 3 || (count == 2 && !nqn_is_valid(host)))
		return "is neither a key, nor a host's NQN and its key";
	if (file->hosts.count == MAX_KEYS)
		return "is past the limit of " G_STRINGIFY(MAX_KEYS) " keys";
	if (file->hosts.count && (count == 1 || !file->hosts.items[0][0]))
		return "has a second key: put its host's NQN before each key";
	if (strings_contain(&file->hosts, host))
		return "names a host for the second time";
	if (count == 2 && !strcasecmp(key, "none"))
		key = "";
	why = key[0] ? key_decode(key, kind, &(struct key_bytes){ 0 }) : NULL;
	*is_key = true;
	strings_add(&file->hosts, host);
	strings_add(&file->keys, key);
	return why;
}

int key_file_read(const char *path, enum key_kind kind, struct key_file *file, struct error *error)
{
	g_autofree char *text = NULL;
	int result = file_read_text(path, &text, error);
	size_t number = 1;

	*file = (struct key_file){ .path = path };
	if (result)
		return result;
	text_blank_invisibles(text);
	for (char *line = text, *next; *line; line = next, number++) {
		char *end = line + strcspn(line, "\r\n");
		const char *why;
		bool is_key;

		next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
		*end = '\0';
		why = take_line(line, kind, file, &is_key);
		if (why)
			return error_set(error, -EINVAL, "bad-key", "%s:%zu: the %s %s", path,
					 number, is_key ? "key" : "line", why);
	}
	return file->keys.count ? 0 : error_set(error, -EINVAL, "bad-key", "%s has no key", path);
}

void key_file_free(struct key_file *file)
{
	strings_free(&file->hosts);
	strings_free(&file->keys);
}

const char *key_file_find(const struct key_file *file, const char *host, bool is_only_host,
			  struct error *error)
{
	for (size_t i = 0; i < file->hosts.count; i++)
		if (file->hosts.items[i][0] ? !strcmp(file->hosts.items[i], host) : is_only_host)
			return file->keys.items[i];
	if (file->hosts.items[0][0])
		error_set(error, -ENOKEY, "key-missing",
			  "%s has no line for %s: add its key, or 'none'", file->path, host);
	else
		error_set(
			error, -ENOKEY, "key-missing",
			"%s has one key, and each host needs its own: write a line of NQN and key for each",
			file->path);
	return NULL;
}

void key_file_review(const char *path, struct plan *plan)
{
	struct stat status;

	if (!stat(path, &status) && S_ISREG(status.st_mode) && status.st_mode & S_IROTH)
		plan_note(plan, "key-readable", SEVERITY_WARNING, path,
			  "Run 'chmod 600' on it, or remove it.",
			  "The mode of %s lets every user read it.", path);
}
