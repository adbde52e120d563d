// SPDX-License-Identifier: MIT
#include "export/credentials.h"

#include <ctype.h>
#include <errno.h>
#include <gnutls/x509.h>
#include <string.h>

#include "util/memory.h"

#define MAX_TOKEN_BYTES 4096
#define MAX_CLIENT_CHAIN 16
#define SPACE " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Each is NULL without its file. */
struct credentials {
	char *token;
	gnutls_certificate_credentials_t own;
	gnutls_x509_trust_list_t client_authorities;
};

static int parse_token(const char *path, const char *text, char **token, struct error *error)
{
	size_t length = 0;

	if (g_str_has_prefix(text, BYTE_ORDER_MARK))
		text += strlen(BYTE_ORDER_MARK);
	text += strspn(text, SPACE);
	while (isgraph((unsigned char)text[length]))
		length++;
	if (!length || length > MAX_TOKEN_BYTES || text[length + strspn(text + length, SPACE)])
		return error_set(
			error, -EINVAL, "bad-token-file",
			"%s must hold just the token: one word of up to %d ASCII characters", path,
			MAX_TOKEN_BYTES);
	*token = g_strndup(text, length);
	return 0;
}

static gnutls_datum_t datum_of(const char *text)
{
	return (gnutls_datum_t){ (unsigned char *)text, (unsigned int)strlen(text) };
}

/* This also checks that the key is the certificate's. */
static int parse_own(const struct credential_files *files, const char *const *texts,
		     gnutls_certificate_credentials_t *own, struct error *error)
{
	const gnutls_datum_t chain = datum_of(texts[CREDENTIAL_CERTIFICATE]),
			     key = datum_of(texts[CREDENTIAL_KEY]);
	int result;

	memory_require(!gnutls_certificate_allocate_credentials(own));
	result = gnutls_certificate_set_x509_key_mem(*own, &chain, &key, GNUTLS_X509_FMT_PEM);
	if (result >= 0)
		return 0;
	return error_set(error, -EINVAL, "bad-certificate",
			 "%s and %s must be a PEM certificate and its unencrypted key (%s)",
			 files->paths[CREDENTIAL_CERTIFICATE], files->paths[CREDENTIAL_KEY],
			 gnutls_strerror(result));
}

static int parse_authorities(const char *path, const char *text, gnutls_x509_trust_list_t *list,
			     struct error *error)
{
	const gnutls_datum_t certificates = datum_of(text);
	int count;

	memory_require(!gnutls_x509_trust_list_init(list, 0));
	count = gnutls_x509_trust_list_add_trust_mem(*list, &certificates, NULL,
						     GNUTLS_X509_FMT_PEM, 0, 0);
	if (count > 0)
		return 0;
	return error_set(error, -EINVAL, "bad-certificate",
			 "%s must hold the PEM certificates of the clients' authorities (%s)", path,
			 gnutls_strerror(count ? count : GNUTLS_E_NO_CERTIFICATE_FOUND));
}

static int parse_texts(const struct credential_files *files, const char *const *texts,
		       struct credentials *made, struct error *error)
{
	const char *token = files->paths[CREDENTIAL_TOKEN],
		   *authorities = files->paths[CREDENTIAL_CLIENT_CA];
	int result = token ? parse_token(token, texts[CREDENTIAL_TOKEN], &made->token, error) : 0;

	if (result || !files->paths[CREDENTIAL_KEY])
		return result;
	result = parse_own(files, texts, &made->own, error);
	if (result || !authorities)
		return result;
	return parse_authorities(authorities, texts[CREDENTIAL_CLIENT_CA],
				 &made->client_authorities, error);
}

int credentials_parse(const struct credential_files *files, const char *texts, size_t size,
		      struct credentials **credentials, struct error *error)
{
	const char *each[CREDENTIAL_COUNT], *end = texts + size;
	int result;

	*credentials = NULL;
	for (enum credential credential = 0; credential < CREDENTIAL_COUNT; credential++) {
		const char *zero = memchr(texts, '\0', (size_t)(end - texts));

		if (!zero)
			return error_set(error, -EPROTO, "cannot-read",
					 "the certificates and the token arrived incomplete");
		each[credential] = texts;
		texts = zero + 1;
	}
	*credentials = g_rc_box_new0(struct credentials);
	result = parse_texts(files, each, *credentials, error);
	if (result)
		g_clear_pointer(credentials, credentials_unref);
	return result;
}

struct credentials *credentials_ref(struct credentials *credentials)
{
	return g_rc_box_acquire(credentials);
}

static void clear_credentials(void *box)
{
	struct credentials *credentials = box;

	g_free(credentials->token);
	if (credentials->own)
		gnutls_certificate_free_credentials(credentials->own);
	if (credentials->client_authorities)
		gnutls_x509_trust_list_deinit(credentials->client_authorities, true);
}

void credentials_unref(struct credentials *credentials)
{
	if (credentials)
		g_rc_box_release_full(credentials, clear_credentials);
}

const char *credentials_token(const struct credentials *credentials)
{
	return credentials->token;
}

void credentials_offer(const struct credentials *credentials, gnutls_session_t session)
{
	memory_require(!gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, credentials->own));
	if (credentials->client_authorities)
		gnutls_certificate_server_set_request(session, GNUTLS_CERT_REQUEST);
}

static bool is_valid_chain(gnutls_x509_trust_list_t authorities, gnutls_x509_crt_t *chain,
			   unsigned int length)
{
	gnutls_typed_vdata_st purpose = { GNUTLS_DT_KEY_PURPOSE_OID,
					  (unsigned char *)GNUTLS_KP_TLS_WWW_CLIENT, 0 };
	unsigned int faults;

	return !gnutls_x509_trust_list_verify_crt2(authorities, chain, length, &purpose, 1, 0,
						   &faults, NULL) &&
	       !faults;
}

/* The handshake has shown that the client has the key of the first certificate. */
bool credentials_trust_client(const struct credentials *credentials, gnutls_session_t session)
{
	gnutls_x509_crt_t chain[MAX_CLIENT_CHAIN];
	const gnutls_datum_t *sent;
	unsigned int length = 0;
	bool is_trusted = true;

	if (!credentials->client_authorities)
		return true;
	sent = session ? gnutls_certificate_get_peers(session, &length) : NULL;
	if (!sent || !length || length > MAX_CLIENT_CHAIN)
		return false;
	for (unsigned int i = 0; i < length; i++) {
		memory_require(!gnutls_x509_crt_init(&chain[i]));
		is_trusted &= !gnutls_x509_crt_import(chain[i], &sent[i], GNUTLS_X509_FMT_DER);
	}
	is_trusted = is_trusted && is_valid_chain(credentials->client_authorities, chain, length);
	for (unsigned int i = 0; i < length; i++)
		gnutls_x509_crt_deinit(chain[i]);
	return is_trusted;
}
