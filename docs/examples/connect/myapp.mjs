// This stands in for your own code, so that the manual's snippets run as they are.

const payments = new Map();

export const bank = {
  async pay(invoice, amount) {
    payments.set(invoice, { invoice, sent: amount });
    return payments.get(invoice);
  },
  async find(invoice) {
    return payments.get(invoice);
  },
};
