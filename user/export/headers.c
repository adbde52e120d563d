// SPDX-License-Identifier: MIT
#include "export/headers.h"

#include <stdlib.h>
#include <string.h>

#define NOT_LISTED (-1.0)
#define BLANKS " \t"

/* One of a header's choices, without blanks or quotes, and ending in ';'. */
struct choice_text {
	char text[256];
};

static const char *next_choice(const char *list, struct choice_text *choice)
{
	size_t length = 0;

	for (; *list && *list != ','; list++)
		if (!strchr(BLANKS "\"", *list) && length + 2 < sizeof(choice->text))
			choice->text[length++] = *list;
	memcpy(choice->text + length, ";", 2);
	return *list ? list + 1 : NULL;
}

/* The highest weight of a choice that begins with `name` and has all of `parameters`. */
static double weight_of(const char *list, const char *name, const char *const *parameters)
{
	double highest = NOT_LISTED;

	while (list) {
		struct choice_text choice;
		const char *quality;
		bool matches;
		double weight;

		list = next_choice(list, &choice);
		matches = !strncasecmp(choice.text, name, strlen(name));
		for (size_t i = 0; parameters && parameters[i]; i++)
			matches = matches && strcasestr(choice.text, parameters[i]);
		quality = strcasestr(choice.text, ";q=");
		weight = quality ? strtod(quality + 3, NULL) : 1;
		if (matches && weight > highest)
			highest = weight;
	}
	return highest;
}

bool headers_prefer_protobuf(const char *accept)
{
	static const char *const parameters[] = { ";proto=io.prometheus.client.MetricFamily;",
						  ";encoding=delimited;", NULL };
	double protobuf = weight_of(accept, "application/vnd.google.protobuf;", parameters);

	return protobuf > 0 && protobuf > weight_of(accept, "text/plain;", NULL);
}

bool headers_prefer_openmetrics(const char *accept)
{
	double openmetrics = weight_of(accept, "application/openmetrics-text;", NULL);

	return openmetrics > 0 && openmetrics > weight_of(accept, "text/plain;", NULL);
}

bool headers_accept_gzip(const char *accept_encoding)
{
	double weight = weight_of(accept_encoding, "gzip;", NULL);

	return (weight < 0 ? weight_of(accept_encoding, "*;", NULL) : weight) > 0;
}

bool headers_have_token(const char *authorization, const char *token)
{
	static const char scheme[] = "Bearer ";
	size_t token_length = strlen(token), length;
	volatile unsigned char difference = 0;

	if (!authorization || strncasecmp(authorization, scheme, strlen(scheme)) != 0)
		return false;
	authorization += strlen(scheme);
	authorization += strspn(authorization, BLANKS);
	length = strlen(authorization);
	for (size_t i = 0; token_length && i < length; i++)
		difference |= (unsigned char)(authorization[i] ^ token[i % token_length]);
	return length && length == token_length && !difference;
}
