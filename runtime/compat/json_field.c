#include "runtime/compat/json_field.h"

#include "base/words.h"

struct json_field field_member(struct json_field object, const char *key)
{
	const cJSON *value = json_member(object.value, key);

	return (struct json_field){ object.arena, cJSON_IsNull(value) ? NULL : value,
				    *object.path
					    ? arena_printf(object.arena, "%s.%s", object.path, key)
					    : key };
}

int field_each(struct json_field list, int (*read)(struct json_field, void *, struct error *),
	       void *context, struct error *err)
{
	const cJSON *item = NULL;
	size_t index = 0;

	if (list.value && !cJSON_IsArray(list.value))
		return field_wrong(list, "a list", err);
	cJSON_ArrayForEach(item, list.value) {
		const char *path = arena_printf(list.arena, "%s[%zu]", list.path, index++);
		if (read((struct json_field){ list.arena, item, path }, context, err) < 0)
			return -1;
	}
	return 0;
}

int field_wrong(struct json_field field, const char *what, struct error *err)
{
	const char *name = *field.path ? field.path : "the value";
	AUTO_BUF struct buf found = { 0 };

	if (!field.value)
		return fail(err, 0, "%s is missing; it must be %s", name, what);
	json_put_value(&(struct json_writer){ &found }, NULL, field.value);
	return fail(err, 0, "%s must be %s, not %.200s", name, what, buf_text(&found));
}

int field_object(struct json_field field, struct error *err)
{
	return cJSON_IsObject(field.value) ? 0 : field_wrong(field, "an object", err);
}

const char *field_string(struct json_field field, struct error *err)
{
	const char *text = cJSON_GetStringValue(field.value);

	if (text && *text)
		return arena_strdup(field.arena, text);
	field_wrong(field, "a string that is not empty", err);
	return NULL;
}

int field_bool(struct json_field field, bool *out, struct error *err)
{
	*out = cJSON_IsTrue(field.value);
	return !field.value || cJSON_IsBool(field.value) ? 0
							 : field_wrong(field, "true or false", err);
}

int field_choice(struct json_field field, const char *choices, struct error *err)
{
	const char *text = cJSON_GetStringValue(field.value);
	int index = text ? words_index(choices, span_of(text)) : -1;

	if (index >= 0)
		return index;
	return field_wrong(field, arena_printf(field.arena, "one of (%s)", choices), err);
}
