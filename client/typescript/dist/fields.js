// What each call can say. The fields have the API's names, and its reference describes them.
export {};
