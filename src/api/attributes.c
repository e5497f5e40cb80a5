/* What a model holds beside its code: the names of its attributes, and its extra files. */
#include "model/attributes.h"

#include "api/library.h"
#include "io/extra_files.h"

/* Takes over the text, in which each name has a NUL after it. */
static tsi_value *list_of_names(bool ok, Text *names, const Error *err)
{
    tsi_value *list = ok ? tsi_list() : api_error(err, TSI_REFUSED);
    for (size_t start = 0; ok && start < names->length; start += strlen(names->data + start) + 1)
        list = tsi_append(list, api_string(names->data + start));
    text_free(names);
    return list;
}

tsi_value *tsi_attributes(tsi_model *model)
{
    if (!model) return api_refusal("the model is NULL");
    Text names = {0};
    Error err;
    pthread_mutex_lock(&model->lock);
    bool ok = model_attribute_names(&model->loaded, &names, &err);
    pthread_mutex_unlock(&model->lock);
    return list_of_names(ok, &names, &err);
}

tsi_value *tsi_extra_files(tsi_model *model)
{
    if (!model) return api_refusal("the model is NULL");
    Text names = {0};
    Error err;
    pthread_mutex_lock(&model->lock);
    bool ok = extra_file_names(model->loaded.zip, model->loaded.path, &names, &err);
    pthread_mutex_unlock(&model->lock);
    return list_of_names(ok, &names, &err);
}

static tsi_value *text_or_bytes(const Text *contents)
{
    if (utf8_valid_length(contents->data, contents->length) == contents->length)
        return tsi_string(contents->data, contents->length);
    int64_t size = (int64_t)contents->length;
    return tsi_tensor_copy(&(tsi_view){contents->data, TSI_DEVICE_CPU, .ndim = 1, .code = TSI_CODE_UINT, .bits = 8,
                                       .lanes = 1, .shape = &size});
}

tsi_value *tsi_extra_file(tsi_model *model, const char *name)
{
    if (!model) return api_refusal("the model is NULL");
    if (!name) return api_refusal("a name is NULL");
    Text contents = {0};
    Error err;
    pthread_mutex_lock(&model->lock);
    bool ok = extra_file_read(model->loaded.zip, model->loaded.path, name, &contents, &err);
    pthread_mutex_unlock(&model->lock);
    tsi_value *value = ok ? text_or_bytes(&contents) : api_error(&err, TSI_REFUSED);
    text_free(&contents);
    return value;
}
