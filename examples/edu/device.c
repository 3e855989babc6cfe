// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The hardware, as QEMU's docs/specs/edu describes it. */
#include <linux/interrupt.h>
#include <linux/io-64-nonatomic-lo-hi.h>
#include <linux/module.h>

#include "edu.h"

#define EDU_FACTORIAL 0x08
#define EDU_STATUS 0x20
#define EDU_STATUS_IRQ BIT(7)
#define EDU_IRQ_STATUS 0x24
#define EDU_IRQ_FACTORIAL BIT(0)
#define EDU_IRQ_ACK 0x64
#define EDU_DMA_SOURCE 0x80
#define EDU_DMA_TARGET 0x88
#define EDU_DMA_COUNT 0x90
#define EDU_DMA_COMMAND 0x98
#define EDU_DMA_START BIT(0)
#define EDU_DMA_TO_HOST BIT(1)
#define EDU_DMA_IRQ BIT(2)
#define EDU_BUFFER 0x40000

#define EDU_TIMEOUT (30 * HZ)

static irqreturn_t edu_interrupt(int irq, void *data)
{
	struct edu *edu = data;
	u32 status = readl(edu->registers + EDU_IRQ_STATUS);

	if (!status)
		return IRQ_NONE;
	writel(status, edu->registers + EDU_IRQ_ACK);
	if (status & EDU_IRQ_FACTORIAL)
		gpuprintf_dbg(edu->log, "interrupt, status %#x\n", status);
	complete(&edu->done);
	return IRQ_HANDLED;
}

static void edu_report_hang(struct edu *edu)
{
	static const unsigned int shown[] = { EDU_FACTORIAL, EDU_STATUS, EDU_IRQ_STATUS };
	DEFINE_GPUPRINTF_LINE(line, edu->log, LOGLEVEL_WARNING);
	int i;

	gpuprintf_cont(&line, "registers:");
	for (i = 0; i < ARRAY_SIZE(shown); i++)
		gpuprintf_cont(&line, " %02x=%x", shown[i], readl(edu->registers + shown[i]));
	gpuprintf_cont(&line, "\n");

	gpuprintf_err(edu->log, "HANG: no interrupt came\n");
	gpuprintf_log_coredump(edu->log);
}

static int edu_run(struct edu *edu, unsigned int reg, u32 value, unsigned long timeout)
{
	lockdep_assert_held(&edu->lock);

	reinit_completion(&edu->done);
	writel(value, edu->registers + reg);
	if (wait_for_completion_timeout(&edu->done, timeout))
		return 0;
	/* It must not write later, to slots that are no longer its own. */
	pci_clear_master(edu->pdev);
	edu_report_hang(edu);
	return -ETIMEDOUT;
}

int edu_factorial(struct edu *edu, u32 n, u32 *result)
{
	int err;

	writel(EDU_STATUS_IRQ, edu->registers + EDU_STATUS);
	err = edu_run(edu, EDU_FACTORIAL, n, EDU_TIMEOUT);
	*result = readl(edu->registers + EDU_FACTORIAL);
	return err;
}

/* The device never hangs by itself. With its interrupt off, it looks as if it had. */
void edu_hang(struct edu *edu)
{
	writel(0, edu->registers + EDU_STATUS);
	edu_run(edu, EDU_FACTORIAL, 5, HZ);
	/* A real driver would reset the device here. */
	pci_set_master(edu->pdev);
}

static int edu_dma(struct edu *edu, u64 source, u64 target, size_t size, u32 direction)
{
	writeq(source, edu->registers + EDU_DMA_SOURCE);
	writeq(target, edu->registers + EDU_DMA_TARGET);
	writeq(size, edu->registers + EDU_DMA_COUNT);
	return edu_run(edu, EDU_DMA_COMMAND, EDU_DMA_START | EDU_DMA_IRQ | direction, EDU_TIMEOUT);
}

/* The device runs no code, so it first fetches the bytes into its own memory. */
int edu_write(struct edu *edu, dma_addr_t address, const void *data, size_t size)
{
	memcpy(edu->staging, data, size);
	return edu_dma(edu, edu->staging_address, EDU_BUFFER, size, 0) ?:
		       edu_dma(edu, EDU_BUFFER, address, size, EDU_DMA_TO_HOST);
}

static int edu_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct device *dev = &pdev->dev;
	struct edu *edu;
	int err;

	edu = devm_kzalloc(dev, sizeof(*edu), GFP_KERNEL);
	if (!edu)
		return -ENOMEM;
	edu->pdev = pdev;
	mutex_init(&edu->lock);
	init_completion(&edu->done);
	dev_set_drvdata(dev, edu);

	err = pcim_enable_device(pdev) ?: dma_set_mask_and_coherent(dev, DMA_BIT_MASK(32));
	if (err)
		return err;
	edu->registers = pcim_iomap(pdev, 0, 0);
	edu->staging = dmam_alloc_coherent(dev, GPF_SLOT_SIZE, &edu->staging_address, GFP_KERNEL);
	if (!edu->registers || !edu->staging)
		return -ENOMEM;
	pci_set_master(pdev);

	/* Before the interrupt, whose handler logs: devres undoes them in reverse. */
	err = edu_log_init(edu);
	if (err)
		return err;
	return devm_request_irq(dev, pdev->irq, edu_interrupt, IRQF_SHARED, KBUILD_MODNAME, edu);
}

static const struct attribute_group *edu_groups[] = { &edu_log_group, &edu_import_group, NULL };

/* No MODULE_DEVICE_TABLE: an example should load only when asked to. */
static const struct pci_device_id edu_ids[] = { { PCI_DEVICE(0x1234, 0x11e8) }, {} };

static struct pci_driver edu_driver = {
	.name = KBUILD_MODNAME,
	.id_table = edu_ids,
	.probe = edu_probe,
	.dev_groups = edu_groups,
};
module_pci_driver(edu_driver);

MODULE_DESCRIPTION("An example of gpuprintf in a driver, for QEMU's edu device");
MODULE_LICENSE("Dual MIT/GPL");
MODULE_INFO(import_ns, "DMA_BUF");
